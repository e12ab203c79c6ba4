// Generated from shaders/ by `python -m generate`. Do not edit.
// Up to three fields at each cell: its brick's local modes, times their weights.
#include "../Cells.hlsl"

uniform VRF_TEXTURE u_local;
uniform float u_local_rows;
uniform VRF_TEXTURE u_weights;
uniform float u_weights_rows;
uniform VRF_TEXTURE u_bricks;
uniform float u_bricks_rows;
uniform VRF_TEXTURE u_mask;
uniform float u_mask_rows;
uniform float3 u_sides; // of a brick, along x, y and z
uniform float u_values; // in a local mode
uniform float3 u_fields; // which of the stream's. The second and third are -1 for none.
uniform float u_last; // 1 if the target is the field, and 0 if it is the sums for `residual`

float4 compute(float2 uv)
{
    float3 cell = cellAt(uv);
    float fluid = cell.z < u_shape.z ? step(0.5, vrfItem(u_mask, u_mask_rows, numberOf(cell, u_shape)).x) : 0.0;
    float3 brick = floor((cell + 0.5) / u_sides);
    float2 groups = fluid * vrfItem(u_bricks, u_bricks_rows, numberOf(brick, ceil((u_shape - 0.5) / u_sides))).xy;
    float3 within = numberOf(cell - brick * u_sides, u_sides) + u_fields * u_sides.x * u_sides.y * u_sides.z;
    float3 total = 0.0;
    for (float group = groups.x; group < groups.x + groups.y; group += 1.0)
    {
        float4 weights = vrfItem(u_weights, u_weights_rows, group);
        float3 items = group * u_values + within;
        total.x += dot(weights, vrfItem(u_local, u_local_rows, items.x));
        if (u_fields.y >= 0.0)
            total.y += dot(weights, vrfItem(u_local, u_local_rows, items.y));
        if (u_fields.z >= 0.0)
            total.z += dot(weights, vrfItem(u_local, u_local_rows, items.z));
    }
    return float4(u_last > 0.5 ? nearestHalves(total) : total, fluid);
}
