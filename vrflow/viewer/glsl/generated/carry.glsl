// Generated from shaders/ by `python -m generate`. Do not edit.
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform vec3 u_offset;
uniform vec3 u_scale;
uniform vec3 u_size;
uniform float u_states_rows;
uniform float u_count;
uniform float u_life;
uniform float u_trail;
uniform float u_smoke;
uniform float u_steps;
uniform float u_dt;
uniform vec3 u_shift;
uniform vec2 u_gather;
uniform vec4 u_tip;
uniform vec3 u_last_tip;
uniform vec3 u_spread;
uniform sampler2D u_field;
uniform sampler2D u_states;

vec3 scattered(float tracer)
{
    vec2 parts = vrfDivide(tracer, 1024.0);
    return fract((fract(vec3(0.8191725, 0.6710436, 0.5497005) * parts.y) + (vec3(0.8327, 0.1486, 0.8933) * parts.x)) + u_shift);
}

vec2 texelOf(vec3 cell, vec3 shape)
{
    vec3 inside = clamp(cell, vec3(0.0), shape - vec3(1.0));
    float row = floor((inside.z + 0.5) / u_tiles.x);
    return (((inside.xy + vec2(0.5)) / shape.xy) + vec2(inside.z - (row * u_tiles.x), row)) / u_tiles;
}

vec3 withWalls(vec4 texel, vec3 offset, vec3 scale)
{
    return (offset * texel.w) + (scale * texel.xyz);
}

vec4 slopeAt(vec3 cell, vec3 axis)
{
    vec3 low = max(cell - axis, vec3(0.0));
    vec3 high = min(cell + axis, u_shape - vec3(1.0));
    vec4 before = vrfTexel(u_field, texelOf(low, u_shape));
    vec4 after = vrfTexel(u_field, texelOf(high, u_shape));
    float span = max(dot(high - low, axis), 1.0) * dot(u_size / u_shape, axis);
    return vec4(withWalls(after - before, u_offset, u_scale) / vec3(span), step(1.5, before.w + after.w));
}

vec3 curlOf(vec3 alongX, vec3 alongY, vec3 alongZ)
{
    return vec3(alongY.z - alongZ.y, alongZ.x - alongX.z, alongX.y - alongY.x);
}

bool isStirred(vec3 at)
{
    vec3 cell = floor(at * u_shape);
    vec3 curl = curlOf(slopeAt(cell, vec3(1.0, 0.0, 0.0)).xyz, slopeAt(cell, vec3(0.0, 1.0, 0.0)).xyz, slopeAt(cell, vec3(0.0, 0.0, 1.0)).xyz);
    return length(curl) > u_gather.y;
}

bool isInside(vec3 at)
{
    vec3 away = abs(at - vec3(0.5));
    return max(away.x, max(away.y, away.z)) <= 0.5;
}

vec4 filtered(sampler2D field, vec3 at, vec3 shape)
{
    vec3 place = (at * shape) - vec3(0.5);
    float slice = floor(place.z);
    vec4 texel = vrfTexel(field, texelOf(vec3(place.xy, slice), shape));
    if (shape.z > 1.0)
    {
        texel = mix(texel, vrfTexel(field, texelOf(vec3(place.xy, slice + 1.0), shape)), vec4(place.z - slice));
    }
    return texel;
}

vec4 inFluid(vec4 texel, vec3 offset, vec3 scale)
{
    return vec4(offset + ((scale * texel.xyz) / vec3(max(texel.w, 0.001))), texel.w);
}

vec4 flowAt(vec3 at)
{
    return inFluid(filtered(u_field, at, u_shape), u_offset, u_scale);
}

bool isFluid(vec3 at)
{
    return isInside(at) && (flowAt(at).w >= 0.5);
}

vec4 startedAnywhere(vec3 random, float age, bool gathers)
{
    vec4 state = vec4(random, age - 2.0);
    for (int tries = 0; (tries < 8) && (state.w < 0.0); tries++)
    {
        vec4 _944 = state;
        vec3 _951 = fract(_944.xyz + vec3(0.4142136, 0.7320508, 0.236068));
        state.x = _951.x;
        state.y = _951.y;
        state.z = _951.z;
        if (isFluid(state.xyz) && ((!gathers) || isStirred(state.xyz)))
        {
            state.w = age;
        }
    }
    return state;
}

vec3 carried(vec3 at, float dt)
{
    vec3 reach = (vec3(1.0, 1.0, step(1.5, u_shape.z)) * dt) / u_size;
    return at + (reach * flowAt(at + ((reach * 0.5) * flowAt(at).xyz)).xyz);
}

vec4 startedAtTip(vec3 random, float age)
{
    float since = age * u_life;
    vec3 tip = mix(u_tip.xyz, u_last_tip, vec3(clamp(since / max(u_steps * u_dt, 1e-30), 0.0, 1.0)));
    vec3 jitter = fract(random * (vec3(37.0) + (random.yzx * 61.0))) - vec3(0.5);
    vec3 at = carried(tip + (jitter * u_spread), since);
    return vec4(at, ((u_tip.w > 0.5) && isFluid(at)) ? age : (age - 2.0));
}

vec4 stateOf(float tracer)
{
    return vrfItem(u_states, u_states_rows, tracer);
}

vec4 compute(vec2 uv)
{
    float tracer = vrfIndex(uv, u_states_rows);
    vec4 state = stateOf(tracer);
    if (tracer >= u_count)
    {
        return state;
    }
    bool drawn = state.w >= 0.0;
    float age = drawn ? state.w : (state.w + 2.0);
    if (drawn || (u_smoke > 0.5))
    {
        age += ((u_steps * u_dt) / u_life);
    }
    bool gathers = fract(0.618034 * vrfDivide(tracer, 1597.0).y) < u_gather.x;
    bool wraps = (u_smoke < 0.5) && (!gathers);
    vec3 at = state.xyz;
    bool going = drawn;
    for (float done = 0.0; (done < u_steps) && going; done += 1.0)
    {
        at = carried(at, u_dt);
        vec3 _1127 = fract(at);
        bvec3 _1129 = bvec3(wraps);
        at = vec3(_1129.x ? _1127.x : at.x, _1129.y ? _1127.y : at.y, _1129.z ? _1127.z : at.z);
        going = isFluid(at);
    }
    if (going && (age < 1.0))
    {
        return vec4(at, age);
    }
    if (u_smoke > 0.5)
    {
        vec4 _1161 = vec4(at, age - 2.0);
        vec4 _1166 = startedAtTip(scattered(tracer), fract(age));
        bvec4 _1168 = bvec4(age < 1.0);
        return vec4(_1168.x ? _1161.x : _1166.x, _1168.y ? _1161.y : _1166.y, _1168.z ? _1161.z : _1166.z, _1168.w ? _1161.w : _1166.w);
    }
    return startedAnywhere(scattered(tracer), (drawn && (age < 1.0)) ? 0.0 : fract(age), gathers);
}
