// Generated from shaders/ by `python -m generate`. Do not edit.
// At each cell, the swirl and the vorticity about an axis, both in units of the vortices' level.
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

uniform float u_level;
uniform float3 u_axis; // of unit length

float4 compute(float2 uv)
{
    float3 cell = cellAt(uv);
    float4 x = slopeAt(cell, float3(1.0, 0.0, 0.0)) / u_level;
    float4 y = slopeAt(cell, float3(0.0, 1.0, 0.0)) / u_level;
    float4 z = slopeAt(cell, float3(0.0, 0.0, 1.0)) / u_level;
    float3 curl = curlOf(x.xyz, y.xyz, z.xyz);
    float3 stretch = float3(x.x, y.y, z.z);
    float3 skew = float3(y.z + z.y, z.x + x.z, x.y + y.x);
    float swirl = length(curl) - 1.2 * sqrt(2.0 * dot(stretch, stretch) + dot(skew, skew));
    // Beside a body, the steps of its mask would pass for vortices.
    float clear = sign(x.w) * sign(y.w) * sign(z.w) * step(0.5, VRF_LINEAR(u_field, uv).w);
    float2 values = float2(lerp(-length(curl), swirl, clear), dot(curl, u_axis));
    return float4(clamp(values, -6e4, 6e4), 0.0, 0.0);
}
