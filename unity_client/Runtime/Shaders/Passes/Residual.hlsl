// Generated from shaders/ by `python -m generate`. Do not edit.
// Up to three fields of a stream that has a texture update, on that update's grid.
#include "../Cells.hlsl"

uniform VRF_TEXTURE u_sums;
uniform float3 u_sums_shape;
uniform VRF_TEXTURE u_planes;
uniform float u_planes_rows;
uniform VRF_TEXTURE u_mask;
uniform float u_mask_rows;
uniform float3 u_fields; // as for `sum`

float3 sumsOf(float2 cell, float slice)
{
    return VRF_NEAREST(u_sums, texelOf(float3(cell, slice), u_sums_shape)).xyz;
}

// It filters by hand, as headsets need not filter float32.
float3 sumsAt(float3 cell)
{
    float2 place = (cell.xy + 0.5) * (u_sums_shape.xy / u_shape.xy) - 0.5;
    float2 low = floor(place);
    float2 share = place - low;
    float3 below = lerp(sumsOf(low, cell.z), sumsOf(low + float2(1.0, 0.0), cell.z), share.x);
    return lerp(below, lerp(sumsOf(low + float2(0.0, 1.0), cell.z), sumsOf(low + 1.0, cell.z), share.x), share.y);
}

float planeAt(float3 cell, float field)
{
    float index = numberOf(cell + float3(0.0, 0.0, field * u_shape.z), u_shape);
    return step(0.0, field) * vrfItem(u_planes, u_planes_rows, index).x;
}

float4 compute(float2 uv)
{
    float3 cell = cellAt(uv);
    float fluid = cell.z < u_shape.z ? step(0.5, vrfItem(u_mask, u_mask_rows, numberOf(cell, u_shape)).x) : 0.0;
    float3 planes = float3(planeAt(cell, u_fields.x), planeAt(cell, u_fields.y), planeAt(cell, u_fields.z));
    return fluid * float4(nearestHalves(sumsAt(cell) + planes), 1.0);
}
