// Generated from shaders/ by `python -m generate`. Do not edit.
// Up to three of a stream's fields at the time shown: for most passes, its velocity.
#include "Cells.hlsl"

uniform VRF_TEXTURE u_field;
uniform float3 u_offset;
uniform float3 u_scale;
uniform float3 u_size; // of the grid, in its own metres. A plane's depth is 1.

// The SI values, and the share of fluid. Masked cells hold 0, which must not leak into their neighbours.
float4 inFluid(float4 texel, float3 offset, float3 scale)
{
    return float4(offset + scale * texel.xyz / max(texel.w, 0.001), texel.w);
}

// For differences, in which a body is at rest.
float3 withWalls(float4 texel, float3 offset, float3 scale)
{
    return offset * texel.w + scale * texel.xyz;
}

float4 flowAt(float3 at)
{
    return inFluid(filtered(u_field, at, u_shape), u_offset, u_scale);
}

bool isInside(float3 at)
{
    float3 away = abs(at - 0.5);
    return max(away.x, max(away.y, away.z)) <= 0.5;
}

bool isFluid(float3 at)
{
    return isInside(at) && flowAt(at).w >= 0.5;
}

// A place after `dt` scene seconds, by the midpoint rule. Nothing leaves a plane.
float3 carried(float3 at, float dt)
{
    float3 reach = dt * float3(1.0, 1.0, step(1.5, u_shape.z)) / u_size;
    return at + reach * flowAt(at + 0.5 * reach * flowAt(at).xyz).xyz;
}

// The velocity's derivative at a cell along one of the axes. Its w is 0 if either neighbour is masked.
float4 slopeAt(float3 cell, float3 axis)
{
    float3 low = max(cell - axis, 0.0);
    float3 high = min(cell + axis, u_shape - 1.0);
    float4 before = VRF_LINEAR(u_field, texelOf(low, u_shape));
    float4 after = VRF_LINEAR(u_field, texelOf(high, u_shape));
    float span = max(dot(high - low, axis), 1.0) * dot(u_size / u_shape, axis);
    return float4(withWalls(after - before, u_offset, u_scale) / span, step(1.5, before.w + after.w));
}

float3 curlOf(float3 alongX, float3 alongY, float3 alongZ)
{
    return float3(alongY.z - alongZ.y, alongZ.x - alongX.z, alongX.y - alongY.x);
}
