// Generated from shaders/ by `python -m generate`. Do not edit.
// A stream in colour, on a rectangle through its grid whose vertices come from placeOnGrid.
// Up to three of a stream's fields at the time shown: for most passes, its velocity.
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

// The rectangle's corner and its two whole edges, as places in the grid
uniform float3 u_cut_corner;
uniform float3 u_cut_across;
uniform float3 u_cut_up;
uniform VRF_TEXTURE u_minus;
uniform float3 u_minus_offset;
uniform float3 u_minus_scale;
uniform float3 u_minus_shape;
uniform float3 u_look; // opacity; and, for a stale stream, greyness and brightness

// The derivative along one edge of the velocity along the other, by a central difference of one cell.
float shear(VRF_TEXTURE field, float3 offset, float3 scale, float3 shape, float3 at, float3 along, float3 other)
{
    float3 reach = along / length(along * shape);
    float3 low = clamp(at - reach, 0.5 / shape, 1.0 - 0.5 / shape);
    float3 high = clamp(at + reach, 0.5 / shape, 1.0 - 0.5 / shape);
    float3 change = withWalls(filtered(field, high, shape) - filtered(field, low, shape), offset, scale);
    float span = dot((high - low) * u_size, normalize(along * u_size));
    return dot(change, normalize(other * u_size)) / max(span, 1e-12);
}

float4 valuesAt(VRF_TEXTURE field, float3 offset, float3 scale, float3 shape, float3 at, int quantity)
{
    float4 values = inFluid(filtered(field, at, shape), offset, scale);
    if (quantity == 2)
    {
        values.x = shear(field, offset, scale, shape, at, u_cut_across, u_cut_up)
            - shear(field, offset, scale, shape, at, u_cut_up, u_cut_across);
    }
    return values;
}

// 1 where a volume's cut meets the sides of the grid, so that it shows even where its colours are clear.
float frameAt(float3 at)
{
    float3 slant = abs(normalize(u_cut_across * u_size)) + abs(normalize(u_cut_up * u_size));
    float3 away = min(at, 1.0 - at) * u_size / (slant + 1e-6) / length(u_size);
    return step(1.5, u_shape.z) * (1.0 - smoothstep(0.001, 0.003, min(away.x, min(away.y, away.z))));
}

// `quantity` is 0 for the first field, 1 for speed and 2 for vorticity. The two choices are arguments so that a
// binding may compile them in: a software renderer runs both sides of other branches.
float4 shade(Varyings i, int quantity, bool subtract)
{
    float3 at = u_cut_corner + i.shape.x * u_cut_across + i.shape.y * u_cut_up;
    float4 values = valuesAt(u_field, u_offset, u_scale, u_shape, at, quantity);
    if (subtract)
    {
        float4 other = valuesAt(u_minus, u_minus_offset, u_minus_scale, u_minus_shape, at, quantity);
        values = float4(values.xyz - other.xyz, min(values.w, other.w));
    }
    float4 color = colored(quantity == 1 ? length(values.xyz) : values.x);
    color = lerp(color, float4(0.75, 0.82, 0.92, 1.0), 0.6 * frameAt(at));
    if (values.w < 0.5 || !isInside(at) || color.a < 0.004)
        discard;
    float3 grey = dot(color.rgb, float3(0.3, 0.59, 0.11));
    return float4(lerp(color.rgb, grey, u_look.y) * u_look.z, color.a * u_look.x);
}
