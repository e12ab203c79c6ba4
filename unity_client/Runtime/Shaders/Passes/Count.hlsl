// Generated from shaders/ by `python -m generate`. Do not edit.
// For each run of 16 cells, where the vortices' surface passes between a cell and the next along x, y and z: a bit
// for each cell, the first lowest. The fourth channel is the number of those facets.
// A grid in a texture. A volume's slices of equal z lie side by side, row after row, and a plane is one slice.
// A `cell` is whole numbers, and a place `at` runs from 0 to 1 along each of the grid's axes.
uniform float3 u_shape; // nx, ny and nz
uniform float2 u_tiles; // slices across the texture, and up it

float2 texelOf(float3 cell, float3 shape)
{
    float3 inside = clamp(cell, 0.0, shape - 1.0);
    float row = floor((inside.z + 0.5) / u_tiles.x);
    return ((inside.xy + 0.5) / shape.xy + float2(inside.z - row * u_tiles.x, row)) / u_tiles;
}

// In a spare tile, its z is past the grid.
float3 cellAt(float2 uv)
{
    float2 tile = floor(uv * u_tiles);
    return float3(floor((uv * u_tiles - tile) * u_shape.xy), tile.x + tile.y * u_tiles.x);
}

float numberOf(float3 cell, float3 shape)
{
    return cell.x + shape.x * (cell.y + shape.y * cell.z);
}

float3 cellNumbered(float number)
{
    float2 rows = vrfDivide(number, u_shape.x);
    return float3(rows.y, vrfDivide(rows.x, u_shape.y).yx);
}

float4 filtered(VRF_TEXTURE field, float3 at, float3 shape)
{
    float3 place = at * shape - 0.5;
    float slice = floor(place.z);
    float4 texel = VRF_LINEAR(field, texelOf(float3(place.xy, slice), shape));
    if (shape.z > 1.0)
        texel = lerp(texel, VRF_LINEAR(field, texelOf(float3(place.xy, slice + 1.0), shape)), place.z - slice);
    return texel;
}

// Some GPUs round towards 0 when they store a half float, and the codec's bound counts on the nearest.
float3 nearestHalves(float3 values)
{
    float3 grain = exp2(floor(log2(max(abs(values), 6.1036e-5))) - 10.0);
    return floor(values / grain + 0.5) * grain;
}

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
