// Generated from shaders/ by `python -m generate`. Do not edit.
// Each cell's swirl, averaged with that of its six neighbours. That rounds the cores, and drops sheets one cell thick.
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
