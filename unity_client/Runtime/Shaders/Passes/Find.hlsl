// Generated from shaders/ by `python -m generate`. Do not edit.
// Each facet's cell, and the axis that it is square to: 1, 2 or 3. Spare facets have 0.
#include "../Cells.hlsl"

uniform VRF_TEXTURE u_runs;
uniform float u_runs_rows;
uniform float u_count; // the most facets
uniform float u_rows; // of the target

float4 runAt(float run)
{
    return vrfItem(u_runs, u_runs_rows, run);
}

float4 compute(float2 uv)
{
    float facet = vrfIndex(uv, u_rows);
    float2 between = float2(0.0, 4096.0 * u_runs_rows - 1.0);
    float total = runAt(between.y).w;
    if (facet >= min(total, u_count))
        return float4(0.0, 0.0, 0.0, 0.0);
    if (total > u_count)
        facet = min(floor(facet * (total / u_count)), total - 1.0);
    while (between.x < between.y)
    {
        float middle = floor(0.5 * (between.x + between.y));
        between = runAt(middle).w > facet ? float2(between.x, middle) : float2(middle + 1.0, between.y);
    }
    float left = facet - (between.x > 0.0 ? runAt(between.x - 1.0).w : 0.0);
    float3 bits = runAt(between.x).xyz;
    float4 found = 0.0;
    for (float within = 0.0; within < 16.0 && left >= 0.0; within += 1.0)
    {
        float3 crossed = 2.0 * frac(0.5 * bits);
        float axis = 1.0 + step(crossed.x, left) + step(crossed.x + crossed.y, left);
        found = float4(within, 0.0, 0.0, axis);
        left -= crossed.x + crossed.y + crossed.z;
        bits = floor(0.5 * bits);
    }
    return float4(cellNumbered(16.0 * between.x + found.x), found.w);
}
