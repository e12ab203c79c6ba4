// Generated from shaders/ by `python -m generate`. Do not edit.
// Each cell's swirl, averaged with that of its six neighbours. That rounds the cores, and drops sheets one cell thick.
#include "../Cells.hlsl"

uniform VRF_TEXTURE u_swirl;

float4 bothSides(float3 cell, float3 axis)
{
    return VRF_NEAREST(u_swirl, texelOf(cell - axis, u_shape)) + VRF_NEAREST(u_swirl, texelOf(cell + axis, u_shape));
}

float4 compute(float2 uv)
{
    float3 cell = cellAt(uv);
    float4 around = bothSides(cell, float3(1.0, 0.0, 0.0)) + bothSides(cell, float3(0.0, 1.0, 0.0))
        + bothSides(cell, float3(0.0, 0.0, 1.0));
    return (VRF_NEAREST(u_swirl, uv) + around) / 7.0;
}
