// Generated from shaders/ by `python -m generate`. Do not edit.
// For each run of 16 cells, where the vortices' surface passes between a cell and the next along x, y and z: a bit
// for each cell, the first lowest. The fourth channel is the number of those facets.
#include "../Cells.hlsl"

uniform VRF_TEXTURE u_swirl;
uniform float u_rows; // of the target

float isWithin(float3 cell)
{
    return step(1.0, VRF_NEAREST(u_swirl, texelOf(cell, u_shape)).x);
}

float4 compute(float2 uv)
{
    float first = 16.0 * vrfIndex(uv, u_rows);
    float end = min(first + 16.0, u_shape.x * u_shape.y * u_shape.z);
    float4 total = 0.0;
    float bit = 1.0;
    for (float number = first; number < end; number += 1.0)
    {
        float3 cell = cellNumbered(number);
        float3 next = float3(isWithin(cell + float3(1.0, 0.0, 0.0)), isWithin(cell + float3(0.0, 1.0, 0.0)),
            isWithin(cell + float3(0.0, 0.0, 1.0)));
        float3 crossed = abs(next - isWithin(cell));
        total += float4(bit * crossed, crossed.x + crossed.y + crossed.z);
        bit *= 2.0;
    }
    return total;
}
