// The maths that every vrflow client shares. docs/shaders.md describes the textures and the passes.
// `uv` runs from (0, 0) at a grid's bottom left corner to (1, 1). Every texture is clamped at its edges.
#ifndef VRFLOW_INCLUDED
#define VRFLOW_INCLUDED

// An engine with its own texture types or precision qualifiers defines these three first. The last two take
// (texture, uv), and say which filter the texture must have.
#ifndef VRF_TEXTURE
#define VRF_TEXTURE sampler2D
#define VRF_NEAREST vrfTexel
#define VRF_LINEAR vrfTexel
float4 vrfTexel(VRF_TEXTURE source, float2 uv)
{
    return tex2Dlod(source, float4(uv, 0.0, 0.0));
}
#endif

// Item `index` of a table: a texture whose rows of 4096 texels follow one another.
float4 vrfItem(VRF_TEXTURE table, float rows, float index)
{
    float row = floor(index / 4096.0);
    return VRF_NEAREST(table, float2((index - 4096.0 * row + 0.5) / 4096.0, (row + 0.5) / rows));
}

// The index of a table's item at `uv`.
float vrfIndex(float2 uv, float rows)
{
    return floor(uv.x * 4096.0) + 4096.0 * floor(uv.y * rows);
}

// The quotient and the remainder of whole numbers. A GPU's division may be a little off.
float2 vrfDivide(float whole, float by)
{
    float quotient = floor(whole / by);
    float left = whole - quotient * by;
    quotient += step(by, left) - step(left, -1.0);
    return float2(quotient, whole - quotient * by);
}

// A pair is the first two channels of a plane's field texture. This gives its two SI values, and the share of fluid.
// `units` is (offset a, offset b, scale a, scale b).
float3 vrfSample(VRF_TEXTURE pair, float2 uv, float4 units)
{
    float4 texel = VRF_LINEAR(pair, uv);
    // Masked cells hold 0, which must not leak into their neighbours as still air.
    return float3(units.xy + units.zw * texel.xy / max(texel.w, 0.001), texel.w);
}

// dv/dx - du/dy of the pair (u, v). `cells` is (nx, ny), and `size` the grid's width and height in metres.
float vrfVorticity(VRF_TEXTURE pair, float2 uv, float4 units, float2 cells, float2 size)
{
    float2 low = max(uv - 1.0 / cells, 0.5 / cells);
    float2 high = min(uv + 1.0 / cells, 1.0 - 0.5 / cells);
    float2 span = max(high - low, 1e-6) * size;
    float dv = VRF_LINEAR(pair, float2(high.x, uv.y)).y - VRF_LINEAR(pair, float2(low.x, uv.y)).y;
    float du = VRF_LINEAR(pair, float2(uv.x, high.y)).x - VRF_LINEAR(pair, float2(uv.x, low.y)).x;
    return units.w * dv / span.x - units.z * du / span.y;
}

// The sRGB colour of a value. `colormap` is a row of `stops` texels, and `range` is (low, high).
float4 vrfColor(VRF_TEXTURE colormap, float stops, float value, float2 range)
{
    float share = saturate((value - range.x) / (range.y == range.x ? 1.0 : range.y - range.x));
    return VRF_LINEAR(colormap, float2((0.5 + share * (stops - 1.0)) / stops, 0.5));
}

// A point after `dt` scene seconds in the pair (u, v), by the midpoint rule.
float2 vrfAdvect(VRF_TEXTURE pair, float2 uv, float4 units, float2 size, float dt)
{
    float2 middle = uv + 0.5 * dt * vrfSample(pair, uv, units).xy / size;
    return uv + dt * vrfSample(pair, middle, units).xy / size;
}

// Where a point of the world projects onto a grid, given its bottom left corner and its two whole edges.
float2 vrfProject(float3 position, float3 corner, float3 across, float3 up)
{
    float3 away = position - corner;
    return float2(dot(away, across) / dot(across, across), dot(away, up) / dot(up, up));
}

// A direction within `angle` of the unit vector `axis`. Even `random` numbers from 0 to 1 fill the cone evenly.
float3 vrfCone(float3 axis, float angle, float2 random)
{
    float3 side = normalize(cross(axis, abs(axis.y) < 0.9 ? float3(0.0, 1.0, 0.0) : float3(1.0, 0.0, 0.0)));
    float along = lerp(1.0, cos(angle), random.x);
    float turn = 6.2831853 * random.y;
    return along * axis + sqrt(saturate(1.0 - along * along)) * (cos(turn) * side + sin(turn) * cross(axis, side));
}

// Where a drop is, `age` seconds after it left `start` at `velocity`. With no stream, pass `units` of 0.
// `corner`, `across` and `up` place the grid as for vrfProject, and `size` is its own, in metres.
float3 vrfDrop(
    VRF_TEXTURE pair, float4 units, float2 size, float3 corner, float3 across, float3 up,
    float3 start, float3 velocity, float age, float3 gravity, float drag, float3 wind)
{
    // Four steps, each exact for the air at its middle. The series keep weak drag from cancelling to noise.
    float dt = 0.25 * age;
    float x = drag * dt;
    float first = x < 0.1 ? 1.0 - x / 2.0 + x * x / 6.0 - x * x * x / 24.0 : (1.0 - exp(-x)) / max(x, 0.1);
    float second = x < 0.1 ? 0.5 - x / 6.0 + x * x / 24.0 : (1.0 - first) / max(x, 0.1);
    float3 position = start;
    float3 motion = velocity;
    float3 air = wind;
    for (int part = 0; part < 4; part++)
    {
        float2 uv = vrfProject(position + 0.5 * dt * lerp(air, motion, first), corner, across, up);
        float2 flow = vrfSample(pair, uv, units).xy / size;
        air = wind + flow.x * across + flow.y * up;
        float3 acceleration = gravity + drag * (air - motion);
        position += dt * (motion + dt * second * acceleration);
        motion += dt * first * acceleration;
    }
    return position;
}

// An sRGB colour under the sky, a sun and a lamp at the eye, from either side. Both vectors are of unit length.
float3 vrfLight(float3 color, float3 normal, float3 toEye)
{
    float3 facing = dot(normal, toEye) < 0.0 ? -normal : normal;
    float3 sun = float3(-0.36, 0.8, 0.48);
    float light = 0.26 + 0.14 * facing.y + 0.42 * saturate(dot(facing, sun)) + 0.24 * dot(facing, toEye);
    float glint = pow(max(dot(facing, normalize(sun + toEye)), 1e-4), 48.0);
    return saturate(color * pow(light, 0.7) + 0.22 * glint);
}

#endif
