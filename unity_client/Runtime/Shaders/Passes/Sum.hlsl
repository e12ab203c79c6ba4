// Generated from shaders/ by `python -m generate`. Do not edit.
// Up to three fields at each cell: its brick's local modes, times their weights.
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
