// Generated from shaders/ by `python -m generate`. Do not edit.
// Each cell's swirl, averaged with that of its six neighbours. That rounds the cores, and drops sheets one cell thick.
// The last two channels hold the direction in which it falls, which is the surface's normal.
#include "../Cells.hlsl"

uniform VRF_TEXTURE u_swirl;

// The sum over a cell's two neighbours along an axis, and the fall of the swirl between them.
float3 bothSides(float3 cell, float3 axis)
{
    float2 low = VRF_NEAREST(u_swirl, texelOf(cell - axis, u_shape)).xy;
    float2 high = VRF_NEAREST(u_swirl, texelOf(cell + axis, u_shape)).xy;
    return float3(low + high, low.x - high.x);
}

// A direction as a point of an unfolded octahedron, so that it takes only two channels.
float2 unfolded(float3 direction)
{
    float3 on = direction / max(dot(abs(direction), (float3)1.0), 1e-9);
    return on.z >= 0.0 ? on.xy : (1.0 - abs(on.yx)) * (2.0 * step(0.0, on.xy) - 1.0);
}

float4 compute(float2 uv)
{
    float3 cell = cellAt(uv);
    float3 x = bothSides(cell, float3(1.0, 0.0, 0.0));
    float3 y = bothSides(cell, float3(0.0, 1.0, 0.0));
    float3 z = bothSides(cell, float3(0.0, 0.0, 1.0));
    return float4((VRF_NEAREST(u_swirl, uv).xy + x.xy + y.xy + z.xy) / 7.0, unfolded(float3(x.z, y.z, z.z)));
}
