// Generated from shaders/ by `python -m generate`. Do not edit.
// At each cell, the swirl and the vorticity about an axis, both in units of the vortices' level.
#include "../Field.hlsl"

uniform float u_level;
uniform float3 u_axis; // of unit length

float4 compute(float2 uv)
{
    float3 cell = cellAt(uv);
    float4 x = slopeAt(cell, float3(1.0, 0.0, 0.0)) / u_level;
    float4 y = slopeAt(cell, float3(0.0, 1.0, 0.0)) / u_level;
    float4 z = slopeAt(cell, float3(0.0, 0.0, 1.0)) / u_level;
    float3 curl = curlOf(x.xyz, y.xyz, z.xyz);
    float3 stretch = float3(x.x, y.y, z.z);
    float3 skew = float3(y.z + z.y, z.x + x.z, x.y + y.x);
    // In plain shear the two rates are equal. The margin keeps out shear layers that merely curve.
    float swirl = length(curl) - 1.4 * sqrt(2.0 * dot(stretch, stretch) + dot(skew, skew));
    // Beside a body, the steps of its mask would pass for vortices.
    float clear = sign(x.w) * sign(y.w) * sign(z.w) * step(0.5, VRF_LINEAR(u_field, uv).w);
    float2 values = float2(lerp(-length(curl), swirl, clear), dot(curl, u_axis));
    return float4(clamp(values, -6e4, 6e4), 0.0, 0.0);
}
