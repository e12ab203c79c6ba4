// Generated from shaders/ by `python -m generate`. Do not edit.
// Moves every tracer along the flow, in `u_steps` steps of `u_dt`, and starts again those whose time is up.
// A tracer's state is its place, and its age as a share of its life. While it is not drawn, that is less by 2.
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

uniform VRF_TEXTURE u_states;
uniform float u_states_rows;
uniform float u_count;
uniform float u_life; // scene seconds
uniform float u_trail; // scene seconds
uniform float u_smoke; // 1 for smoke

float4 stateOf(float tracer)
{
    return vrfItem(u_states, u_states_rows, tracer);
}

// It fades in and out, except that smoke is there at once.
float presenceAt(float age)
{
    return step(0.0, age) * saturate(8.0 * min(age + u_smoke, 1.0 - age));
}

uniform float u_steps;
uniform float u_dt;
uniform float3 u_shift; // new random numbers from 0 to 1 for each picture
uniform float2 u_gather; // the layer's `gather` and `level`
uniform float4 u_tip; // the place of the smoke's tip, and 1 while it is on
uniform float3 u_last_tip; // in the last picture
uniform float3 u_spread; // the smoke's width, as a share of the grid along each axis

// Any run of tracers, such as those that start together, is spread evenly.
float3 scattered(float tracer)
{
    float2 parts = vrfDivide(tracer, 1024.0);
    return frac(frac(parts.y * float3(0.8191725, 0.6710436, 0.5497005)) + parts.x * float3(0.8327, 0.1486, 0.8933) + u_shift);
}

bool isStirred(float3 at)
{
    float3 cell = floor(at * u_shape);
    float3 curl = curlOf(slopeAt(cell, float3(1.0, 0.0, 0.0)).xyz, slopeAt(cell, float3(0.0, 1.0, 0.0)).xyz,
        slopeAt(cell, float3(0.0, 0.0, 1.0)).xyz);
    return length(curl) > u_gather.y;
}

// It tries a few places. If none will do, it waits unseen for the next picture.
float4 startedAnywhere(float3 random, float age, bool gathers)
{
    float4 state = float4(random, age - 2.0);
    for (int tries = 0; tries < 8 && state.w < 0.0; tries++)
    {
        state.xyz = frac(state.xyz + float3(0.4142136, 0.7320508, 0.2360680));
        if (isFluid(state.xyz) && (!gathers || isStirred(state.xyz)))
            state.w = age;
    }
    return state;
}

// Smoke leaves the tip all through the time since the last picture, or it would come in puffs.
float4 startedAtTip(float3 random, float age)
{
    float since = age * u_life;
    float3 tip = lerp(u_tip.xyz, u_last_tip, saturate(since / max(u_steps * u_dt, 1e-30)));
    float3 at = carried(tip + (random - 0.5) * u_spread, since);
    return float4(at, u_tip.w > 0.5 && isFluid(at) ? age : age - 2.0);
}

float4 compute(float2 uv)
{
    float tracer = vrfIndex(uv, u_states_rows);
    float4 state = stateOf(tracer);
    if (tracer >= u_count)
        return state;
    bool drawn = state.w >= 0.0;
    float age = drawn ? state.w : state.w + 2.0;
    // Unseen smoke keeps its turn.
    if (drawn || u_smoke > 0.5)
        age += u_steps * u_dt / u_life;
    bool gathers = frac(0.618034 * vrfDivide(tracer, 1597.0).y) < u_gather.x;
    // Coming back in at the far side keeps the inlet as well seeded as the rest.
    bool wraps = u_smoke < 0.5 && !gathers;
    float3 at = state.xyz;
    bool going = drawn;
    for (float done = 0.0; done < u_steps && going; done += 1.0)
    {
        at = carried(at, u_dt);
        at = wraps ? frac(at) : at;
        going = isFluid(at);
    }
    if (going && age < 1.0)
        return float4(at, age);
    if (u_smoke > 0.5)
        return age < 1.0 ? float4(at, age - 2.0) : startedAtTip(scattered(tracer), frac(age));
    return startedAnywhere(scattered(tracer), drawn && age < 1.0 ? 0.0 : frac(age), gathers);
}
