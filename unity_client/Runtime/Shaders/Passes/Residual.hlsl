// Generated from shaders/ by `python -m generate`. Do not edit.
// Up to three fields of a stream that has a texture update, on that update's grid.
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

uniform VRF_TEXTURE u_sums;
uniform float3 u_sums_shape;
uniform VRF_TEXTURE u_planes;
uniform float u_planes_rows;
uniform VRF_TEXTURE u_mask;
uniform float u_mask_rows;
uniform float3 u_fields; // as for `sum`
uniform float3 u_plus; // with 0 here and 1 in u_times, the result is in texture units
uniform float3 u_times;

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
    return fluid * float4(nearestHalves(u_plus + u_times * (sumsAt(cell) + planes)), 1.0);
}
