// Generated from shaders/ by `python -m generate`. Do not edit.
export const GLSL = {
  vrflow: `

vec4 vrfTexel(sampler2D source, vec2 uv)
{
    return textureLod(source, vec2(vec4(uv, 0.0, 0.0).xy), vec4(uv, 0.0, 0.0).w);
}

vec4 vrfItem(sampler2D table, float rows, float index)
{
    float row = floor(index / 4096.0);
    return vrfTexel(table, vec2(((index - (4096.0 * row)) + 0.5) / 4096.0, (row + 0.5) / rows));
}

float vrfIndex(vec2 uv, float rows)
{
    return floor(uv.x * 4096.0) + (4096.0 * floor(uv.y * rows));
}

vec2 vrfDivide(float whole, float by)
{
    float quotient = floor(whole / by);
    float left = whole - (quotient * by);
    quotient += (step(by, left) - step(left, -1.0));
    return vec2(quotient, whole - (quotient * by));
}

vec3 vrfSample(sampler2D pair, vec2 uv, vec4 units)
{
    vec4 texel = vrfTexel(pair, uv);
    return vec3(units.xy + ((units.zw * texel.xy) / vec2(max(texel.w, 0.001))), texel.w);
}

float vrfVorticity(sampler2D pair, vec2 uv, vec4 units, vec2 cells, vec2 size)
{
    vec2 low = max(uv - (vec2(1.0) / cells), vec2(0.5) / cells);
    vec2 high = min(uv + (vec2(1.0) / cells), vec2(1.0) - (vec2(0.5) / cells));
    vec2 span = max(high - low, vec2(1e-06)) * size;
    float dv = vrfTexel(pair, vec2(high.x, uv.y)).y - vrfTexel(pair, vec2(low.x, uv.y)).y;
    float du = vrfTexel(pair, vec2(uv.x, high.y)).x - vrfTexel(pair, vec2(uv.x, low.y)).x;
    return ((units.w * dv) / span.x) - ((units.z * du) / span.y);
}

vec4 vrfColor(sampler2D colormap, float stops, float value, vec2 range)
{
    float share = clamp((value - range.x) / ((range.y == range.x) ? 1.0 : (range.y - range.x)), 0.0, 1.0);
    return vrfTexel(colormap, vec2((0.5 + (share * (stops - 1.0))) / stops, 0.5));
}

vec2 vrfAdvect(sampler2D pair, vec2 uv, vec4 units, vec2 size, float dt)
{
    vec2 middle = uv + ((vrfSample(pair, uv, units).xy * (0.5 * dt)) / size);
    return uv + ((vrfSample(pair, middle, units).xy * dt) / size);
}

vec2 vrfProject(vec3 position, vec3 corner, vec3 across, vec3 up)
{
    vec3 away = position - corner;
    return vec2(dot(away, across) / dot(across, across), dot(away, up) / dot(up, up));
}

vec3 vrfCone(vec3 axis, float angle, vec2 random)
{
    bvec3 _337 = bvec3(abs(axis.y) < 0.9);
    vec3 side = normalize(cross(axis, vec3(_337.x ? vec3(0.0, 1.0, 0.0).x : vec3(1.0, 0.0, 0.0).x, _337.y ? vec3(0.0, 1.0, 0.0).y : vec3(1.0, 0.0, 0.0).y, _337.z ? vec3(0.0, 1.0, 0.0).z : vec3(1.0, 0.0, 0.0).z)));
    float along = mix(1.0, cos(angle), random.x);
    float turn = 6.2831855 * random.y;
    return (axis * along) + (((side * cos(turn)) + (cross(axis, side) * sin(turn))) * sqrt(clamp(1.0 - (along * along), 0.0, 1.0)));
}

vec3 vrfDrop(sampler2D pair, vec4 units, vec2 size, vec3 corner, vec3 across, vec3 up, vec3 start, vec3 velocity, float age, vec3 gravity, float drag, vec3 wind)
{
    float dt = 0.25 * age;
    float x = drag * dt;
    float first = (x < 0.1) ? (((1.0 - (x / 2.0)) + ((x * x) / 6.0)) - (((x * x) * x) / 24.0)) : ((1.0 - exp(-x)) / max(x, 0.1));
    float second = (x < 0.1) ? ((0.5 - (x / 6.0)) + ((x * x) / 24.0)) : ((1.0 - first) / max(x, 0.1));
    vec3 position = start;
    vec3 motion = velocity;
    vec3 air = wind;
    for (int part = 0; part < 4; part++)
    {
        vec2 uv = vrfProject(position + (mix(air, motion, vec3(first)) * (0.5 * dt)), corner, across, up);
        vec2 flow = vrfSample(pair, uv, units).xy / size;
        air = (wind + (across * flow.x)) + (up * flow.y);
        vec3 acceleration = gravity + ((air - motion) * drag);
        position += ((motion + (acceleration * (dt * second))) * dt);
        motion += (acceleration * (dt * first));
    }
    return position;
}

vec3 vrfLight(vec3 color, vec3 normal, vec3 toEye)
{
    vec3 _499 = -normal;
    bvec3 _500 = bvec3(dot(normal, toEye) < 0.0);
    vec3 facing = vec3(_500.x ? _499.x : normal.x, _500.y ? _499.y : normal.y, _500.z ? _499.z : normal.z);
    vec3 sun = vec3(-0.36, 0.8, 0.48);
    float light = ((0.26 + (0.14 * facing.y)) + (0.42 * clamp(dot(facing, sun), 0.0, 1.0))) + (0.24 * dot(facing, toEye));
    float glint = pow(max(dot(facing, normalize(sun + toEye)), 1e-04), 48.0);
    return clamp((color * pow(light, 0.7)) + vec3(0.22 * glint), vec3(0.0), vec3(1.0));
}
`,
  drawing: `
uniform mat4 u_camera;
uniform vec3 u_eye;
uniform float u_focal;
uniform vec4 u_units;
uniform vec2 u_metres;
uniform vec3 u_corner;
uniform vec3 u_across;
uniform vec3 u_up;
uniform vec3 u_deep;
uniform float u_stops;
uniform vec2 u_range;
uniform vec4 u_color;
uniform vec2 u_table;
uniform sampler2D u_pair;
uniform sampler2D u_colormap;

struct Varyings
{
    vec4 position;
    vec4 color;
    vec4 shape;
    vec3 toEye;
};

vec3 toWorld(vec4 pointOrVector)
{
    return pointOrVector.xyz;
}

vec3 rightHanded(vec3 direction)
{
    return direction;
}

vec3 toEye(vec3 world)
{
    return u_eye - world;
}

vec4 toClip(vec3 world)
{
    return u_camera * vec4(world, 1.0);
}

float depthOf(vec3 world)
{
    return toClip(world).w;
}

float focal()
{
    return u_focal;
}

float worldScale()
{
    return length(toWorld(vec4(1.0, 0.0, 0.0, 0.0)));
}

vec4 toClipIf(bool seen, vec3 world)
{
    vec4 position = vec4(2.0, 2.0, 2.0, 1.0);
    if (seen)
    {
        position = toClip(world);
    }
    return position;
}

vec3 onGrid(vec2 uv)
{
    return (u_corner + (u_across * uv.x)) + (u_up * uv.y);
}

vec3 inGrid(vec3 at)
{
    return onGrid(at.xy) + (u_deep * at.z);
}

vec3 dropAt(vec3 start, vec3 velocity, float age, vec3 gravity, float drag, vec3 wind)
{
    return vrfDrop(u_pair, u_units, u_metres, u_corner, u_across, u_up, start, velocity, age, gravity, drag, wind);
}

Varyings placeOnGrid(vec2 uv)
{
    Varyings o = Varyings(vec4(0.0), vec4(0.0), vec4(0.0), vec3(0.0));
    o.position = toClip(toWorld(vec4(onGrid(uv), 1.0)));
    o.shape = uv.xyxy;
    return o;
}

vec2 inTable(float index)
{
    float row = floor((index + 0.5) / u_table.x);
    return (vec2(index - (row * u_table.x), row) + vec2(0.5)) / u_table;
}

vec4 colored(float value)
{
    return vrfColor(u_colormap, u_stops, value, u_range);
}

vec3 rightOf(vec3 facing)
{
    return rightHanded(normalize(cross(vec3(0.0, 1.0, 1e-04), rightHanded(facing))));
}

vec3 upOf(vec3 facing)
{
    return rightHanded(cross(rightHanded(facing), rightHanded(rightOf(facing))));
}

vec3 flattened(vec3 span, vec3 facing)
{
    return (span - (facing * dot(span, facing))) + (cross(vec3(0.0, 1.0, 1e-04), facing) * 1e-09);
}

Varyings streak(vec3 tail, vec3 head, float width, vec4 color, vec2 corner)
{
    vec3 from = toWorld(vec4(tail, 1.0));
    vec3 to = toWorld(vec4(head, 1.0));
    float size = width * worldScale();
    float away = length(toEye(to));
    vec3 facing = toEye(to) / vec3(away);
    vec3 along = flattened(to - from, facing);
    vec3 side = normalize(cross(facing, along));
    float radius = max(0.6 * size, (1.1 * away) / focal());
    float alpha = (((color.w * 0.6) * size) / radius) * smoothstep(4.0, 16.0, away / max(size, 1e-09));
    vec3 shift = (side * (corner.y * radius)) + (cross(side, facing) * (corner.x * ((0.5 * length(along)) + radius)));
    Varyings o = Varyings(vec4(0.0), vec4(0.0), vec4(0.0), vec3(0.0));
    o.position = toClipIf(alpha > 0.002, (((from + to) * 0.5) + (facing * size)) + shift);
    o.color = vec4(color.xyz, alpha);
    o.shape = corner.xyxy;
    return o;
}

vec4 shadeStreak(Varyings i, float fade, float blur)
{
    float cover = (1.0 - smoothstep(0.1, 1.0, dot(i.shape.xy, i.shape.xy))) * (0.7 + (0.3 * i.shape.x));
    return vec4(i.color.xyz, i.color.w * cover);
}
`,
  carry: `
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
`,
  count: `
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform float u_rows;
uniform sampler2D u_swirl;

vec2 texelOf(vec3 cell, vec3 shape)
{
    vec3 inside = clamp(cell, vec3(0.0), shape - vec3(1.0));
    float row = floor((inside.z + 0.5) / u_tiles.x);
    return (((inside.xy + vec2(0.5)) / shape.xy) + vec2(inside.z - (row * u_tiles.x), row)) / u_tiles;
}

float isWithin(vec3 cell)
{
    return step(1.0, vrfTexel(u_swirl, texelOf(cell, u_shape)).x);
}

vec3 cellNumbered(float number)
{
    vec2 rows = vrfDivide(number, u_shape.x);
    return vec3(rows.y, vrfDivide(rows.x, u_shape.y).yx);
}

vec4 compute(vec2 uv)
{
    float first = 16.0 * vrfIndex(uv, u_rows);
    float end = min(first + 16.0, (u_shape.x * u_shape.y) * u_shape.z);
    vec4 total = vec4(0.0);
    float bit = 1.0;
    for (float number = first; number < end; number += 1.0)
    {
        vec3 cell = cellNumbered(number);
        vec3 next = vec3(isWithin(cell + vec3(1.0, 0.0, 0.0)), isWithin(cell + vec3(0.0, 1.0, 0.0)), isWithin(cell + vec3(0.0, 0.0, 1.0)));
        vec3 crossed = abs(next - vec3(isWithin(cell)));
        total += vec4(crossed * bit, (crossed.x + crossed.y) + crossed.z);
        bit *= 2.0;
    }
    return total;
}
`,
  cut: `
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform vec3 u_offset;
uniform vec3 u_scale;
uniform vec3 u_size;
uniform vec3 u_cut_corner;
uniform vec3 u_cut_across;
uniform vec3 u_cut_up;
uniform vec3 u_minus_offset;
uniform vec3 u_minus_scale;
uniform vec3 u_minus_shape;
uniform vec3 u_look;
uniform sampler2D u_field;
uniform sampler2D u_minus;

vec2 texelOf(vec3 cell, vec3 shape)
{
    vec3 inside = clamp(cell, vec3(0.0), shape - vec3(1.0));
    float row = floor((inside.z + 0.5) / u_tiles.x);
    return (((inside.xy + vec2(0.5)) / shape.xy) + vec2(inside.z - (row * u_tiles.x), row)) / u_tiles;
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

vec3 withWalls(vec4 texel, vec3 offset, vec3 scale)
{
    return (offset * texel.w) + (scale * texel.xyz);
}

float shear(sampler2D field, vec3 offset, vec3 scale, vec3 shape, vec3 at, vec3 along, vec3 other)
{
    vec3 reach = along / vec3(length(along * shape));
    vec3 low = clamp(at - reach, vec3(0.5) / shape, vec3(1.0) - (vec3(0.5) / shape));
    vec3 high = clamp(at + reach, vec3(0.5) / shape, vec3(1.0) - (vec3(0.5) / shape));
    vec3 change = withWalls(filtered(field, high, shape) - filtered(field, low, shape), offset, scale);
    float span = dot((high - low) * u_size, normalize(along * u_size));
    return dot(change, normalize(other * u_size)) / max(span, 1e-12);
}

vec4 inFluid(vec4 texel, vec3 offset, vec3 scale)
{
    return vec4(offset + ((scale * texel.xyz) / vec3(max(texel.w, 0.001))), texel.w);
}

vec4 valuesAt(sampler2D field, vec3 offset, vec3 scale, vec3 shape, vec3 at, int quantity)
{
    vec4 values = inFluid(filtered(field, at, shape), offset, scale);
    if (quantity == 2)
    {
        values.x = shear(field, offset, scale, shape, at, u_cut_across, u_cut_up) - shear(field, offset, scale, shape, at, u_cut_up, u_cut_across);
    }
    return values;
}

float frameAt(vec3 at)
{
    vec3 slant = abs(normalize(u_cut_across * u_size)) + abs(normalize(u_cut_up * u_size));
    vec3 away = ((min(at, vec3(1.0) - at) * u_size) / (slant + vec3(1e-06))) / vec3(length(u_size));
    return step(1.5, u_shape.z) * (1.0 - smoothstep(0.001, 0.003, min(away.x, min(away.y, away.z))));
}

bool isInside(vec3 at)
{
    vec3 away = abs(at - vec3(0.5));
    return max(away.x, max(away.y, away.z)) <= 0.5;
}

#ifdef FRAGMENT
vec4 shade(Varyings i, int quantity, bool subtract)
{
    vec3 at = (u_cut_corner + (u_cut_across * i.shape.x)) + (u_cut_up * i.shape.y);
    vec4 values = valuesAt(u_field, u_offset, u_scale, u_shape, at, quantity);
    if (subtract)
    {
        vec4 other = valuesAt(u_minus, u_minus_offset, u_minus_scale, u_minus_shape, at, quantity);
        values = vec4(values.xyz - other.xyz, min(values.w, other.w));
    }
    vec4 color = colored((quantity == 1) ? length(values.xyz) : values.x);
    color = mix(color, vec4(0.75, 0.82, 0.92, 1.0), vec4(0.6 * frameAt(at)));
    if (((values.w < 0.5) || (!isInside(at))) || (color.w < 0.004))
    {
        discard;
    }
    vec3 grey = vec3(dot(color.xyz, vec3(0.3, 0.59, 0.11)));
    return vec4(mix(color.xyz, grey, vec3(u_look.y)) * u_look.z, color.w * u_look.x);
}
#endif
`,
  fall: `
uniform vec4 u_zenith;
uniform vec4 u_horizon;
uniform vec3 u_sun;
uniform vec3 u_sunlight;
uniform vec4 u_lamp;
uniform vec4 u_lamp_axis;
uniform vec3 u_lamp_color;
uniform float u_seconds;
uniform vec3 u_head;
uniform vec2 u_amounts;
uniform vec3 u_wind;
uniform vec3 u_drift;

vec4 scrambled(vec4 x, vec4 y)
{
    vec4 a = vec4(7.0) + (fract(x * 0.1307) * 41.0);
    vec4 b = vec4(11.0) + (fract(y * 0.1709) * 37.0);
    return fract(((a * 0.173) * b) * (a + b));
}

vec3 skylight(float up)
{
    vec3 horizon = u_horizon.xyz * u_horizon.xyz;
    return mix(horizon * 0.45, (horizon * 0.8) + ((u_zenith.xyz * 0.4) * u_zenith.xyz), vec3(0.5 + (0.5 * up)));
}

vec3 lamplight(vec3 position)
{
    vec3 away = position - u_lamp.xyz;
    float squared = dot(away, away) + 1e-04;
    float beam = smoothstep(u_lamp_axis.w, (0.3 * u_lamp_axis.w) + 0.7, dot(away, u_lamp_axis.xyz) * inversesqrt(squared));
    return (u_lamp_color * u_lamp_color) * ((1.3 * beam) / (1.0 + (squared / (u_lamp.w * u_lamp.w))));
}

vec3 litInAir(vec3 color, vec3 position)
{
    return color * sqrt(clamp((skylight(1.0) + ((u_sunlight * 0.45) * u_sunlight)) + lamplight(position), vec3(0.0), vec3(1.0)));
}

Varyings place(float index, vec2 corner)
{
    float row = floor(index / 97.0);
    vec4 random = scrambled(vec4(index - (97.0 * row)) + vec4(0.0, 101.0, 211.0, 331.0), vec4(row) + vec4(0.0, 83.0, 173.0, 269.0));
    float snow = step(fract(0.618034 * index) * (u_amounts.x + u_amounts.y), u_amounts.x);
    float speed = mix(3.5, 0.9, snow) + (0.1 * floor(5.0 * random.w));
    vec3 sway = sin(((vec3(0.35, 0.5, 0.425) * u_seconds) + (random.yzx * 9.0)) * 6.2831855) * (0.09 * snow);
    vec3 moved = (u_drift + sway) - vec3(0.0, speed * u_seconds, 0.0);
    vec3 offset = (fract(random.xyz + ((moved - u_head) / vec3(12.0))) - vec3(0.5)) * 12.0;
    vec3 head = u_head + offset;
    vec3 tail = head - ((u_wind - vec3(0.0, speed, 0.0)) * mix(0.035, 0.014, snow));
    float opacity = mix(0.55, 0.95, snow) * clamp(6.0 - length(offset), 0.0, 1.0);
    float width = mix(0.004, 0.007 + (0.009 * random.w), snow) * step(0.0, head.y);
    return streak(tail, head, width, vec4(litInAir(vec3(0.97, 0.98, 1.0), head), opacity), corner);
}

#ifdef FRAGMENT
vec4 shade(Varyings i)
{
    return shadeStreak(i, 0.3, 0.7);
}
#endif
`,
  find: `
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform float u_runs_rows;
uniform float u_count;
uniform float u_rows;
uniform sampler2D u_runs;

vec4 runAt(float run)
{
    return vrfItem(u_runs, u_runs_rows, run);
}

vec3 cellNumbered(float number)
{
    vec2 rows = vrfDivide(number, u_shape.x);
    return vec3(rows.y, vrfDivide(rows.x, u_shape.y).yx);
}

vec4 compute(vec2 uv)
{
    float facet = vrfIndex(uv, u_rows);
    vec2 between = vec2(0.0, (4096.0 * u_runs_rows) - 1.0);
    float total = runAt(between.y).w;
    if (facet >= min(total, u_count))
    {
        return vec4(0.0);
    }
    if (total > u_count)
    {
        facet = min(floor(facet * (total / u_count)), total - 1.0);
    }
    while (between.x < between.y)
    {
        float middle = floor(0.5 * (between.x + between.y));
        vec2 _661 = vec2(between.x, middle);
        vec2 _666 = vec2(middle + 1.0, between.y);
        bvec2 _668 = bvec2(runAt(middle).w > facet);
        between = vec2(_668.x ? _661.x : _666.x, _668.y ? _661.y : _666.y);
    }
    float left = facet - ((between.x > 0.0) ? runAt(between.x - 1.0).w : 0.0);
    vec3 bits = runAt(between.x).xyz;
    vec4 found = vec4(0.0);
    for (float within = 0.0; (within < 16.0) && (left >= 0.0); within += 1.0)
    {
        vec3 crossed = fract(bits * 0.5) * 2.0;
        float axis = (1.0 + step(crossed.x, left)) + step(crossed.x + crossed.y, left);
        found = vec4(within, 0.0, 0.0, axis);
        left -= ((crossed.x + crossed.y) + crossed.z);
        bits = floor(bits * 0.5);
    }
    return vec4(cellNumbered((16.0 * between.x) + found.x), found.w);
}
`,
  mesh: `

Varyings place(vec3 world, vec3 normal, vec4 color, float value)
{
    Varyings o;
    o.position = toClip(world);
    o.color = color;
    o.shape = vec4(rightHanded(normal), value);
    o.toEye = rightHanded(toEye(world));
    return o;
}

#ifdef FRAGMENT
vec4 shade(Varyings i, float rim)
{
    vec3 color = i.color.xyz;
    if (u_stops > 0.0)
    {
        vec4 over = colored(i.shape.w);
        color = mix(color, over.xyz, vec3(over.w));
    }
    vec3 normal = normalize(i.shape.xyz);
    vec3 facing = normalize(i.toEye);
    float middle = 0.15 + (0.95 * smoothstep(0.5, 0.75, abs(dot(normal, facing))));
    return vec4(vrfLight(color, normal, facing) * (1.0 + (rim * (middle - 1.0))), i.color.w);
}
#endif
`,
  residual: `
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform vec3 u_sums_shape;
uniform float u_planes_rows;
uniform float u_mask_rows;
uniform vec3 u_fields;
uniform sampler2D u_sums;
uniform sampler2D u_planes;
uniform sampler2D u_mask;

vec2 texelOf(vec3 cell, vec3 shape)
{
    vec3 inside = clamp(cell, vec3(0.0), shape - vec3(1.0));
    float row = floor((inside.z + 0.5) / u_tiles.x);
    return (((inside.xy + vec2(0.5)) / shape.xy) + vec2(inside.z - (row * u_tiles.x), row)) / u_tiles;
}

vec3 sumsOf(vec2 cell, float slice)
{
    return vrfTexel(u_sums, texelOf(vec3(cell, slice), u_sums_shape)).xyz;
}

vec3 sumsAt(vec3 cell)
{
    vec2 place = ((cell.xy + vec2(0.5)) * (u_sums_shape.xy / u_shape.xy)) - vec2(0.5);
    vec2 low = floor(place);
    vec2 share = place - low;
    vec3 below = mix(sumsOf(low, cell.z), sumsOf(low + vec2(1.0, 0.0), cell.z), vec3(share.x));
    return mix(below, mix(sumsOf(low + vec2(0.0, 1.0), cell.z), sumsOf(low + vec2(1.0), cell.z), vec3(share.x)), vec3(share.y));
}

float numberOf(vec3 cell, vec3 shape)
{
    return cell.x + (shape.x * (cell.y + (shape.y * cell.z)));
}

float planeAt(vec3 cell, float field)
{
    float index = numberOf(cell + vec3(0.0, 0.0, field * u_shape.z), u_shape);
    return step(0.0, field) * vrfItem(u_planes, u_planes_rows, index).x;
}

vec3 cellAt(vec2 uv)
{
    vec2 tile = floor(uv * u_tiles);
    return vec3(floor(((uv * u_tiles) - tile) * u_shape.xy), tile.x + (tile.y * u_tiles.x));
}

vec3 nearestHalves(vec3 values)
{
    vec3 grain = exp2(floor(log2(max(abs(values), vec3(6.1036e-05)))) - vec3(10.0));
    return floor((values / grain) + vec3(0.5)) * grain;
}

vec4 compute(vec2 uv)
{
    vec3 cell = cellAt(uv);
    float fluid = (cell.z < u_shape.z) ? step(0.5, vrfItem(u_mask, u_mask_rows, numberOf(cell, u_shape)).x) : 0.0;
    vec3 planes = vec3(planeAt(cell, u_fields.x), planeAt(cell, u_fields.y), planeAt(cell, u_fields.z));
    return vec4(nearestHalves(sumsAt(cell) + planes), 1.0) * fluid;
}
`,
  ribbons: `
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
uniform float u_points_rows;
uniform float u_width;
uniform sampler2D u_states;
uniform sampler2D u_points;
uniform sampler2D u_field;

vec4 pointOf(float tracer, float back)
{
    return vrfItem(u_points, u_points_rows, (16.0 * tracer) + clamp(back, 0.0, 15.0));
}

vec3 inWorld(vec4 at)
{
    return toWorld(vec4(inGrid(at.xyz), 1.0));
}

vec4 stateOf(float tracer)
{
    return vrfItem(u_states, u_states_rows, tracer);
}

float presenceAt(float age)
{
    return step(0.0, age) * clamp(8.0 * min(age + u_smoke, 1.0 - age), 0.0, 1.0);
}

Varyings place(float index, vec2 corner)
{
    vec2 which = vrfDivide(index, 15.0);
    float back = which.y + corner.x;
    vec4 here = pointOf(which.x, back);
    vec3 world = inWorld(here);
    float away = length(toEye(world));
    vec3 facing = toEye(world) / vec3(away);
    vec3 along = inWorld(pointOf(which.x, back + 1.0)) - inWorld(pointOf(which.x, back - 1.0));
    float left = 1.0 - (back / 15.0);
    float size = u_width * worldScale();
    float wanted = size * (0.25 + (0.35 * left));
    float radius = max(wanted, (0.9 * away) / focal());
    float presence = presenceAt(stateOf(which.x).w);
    Varyings o = Varyings(vec4(0.0), vec4(0.0), vec4(0.0), vec3(0.0));
    o.color = u_color;
    if (u_stops > 0.0)
    {
        o.color = colored(abs(here.w)) * vec4(1.0, 1.0, 1.0, u_color.w);
    }
    o.color.w *= (((((presence * step(0.0, here.w)) * left) * min(back, 1.0)) * wanted) / radius);
    o.color.w *= smoothstep(10.0, 40.0, away / max(size, 1e-09));
    vec3 side = normalize(cross(facing, flattened(along, facing)));
    o.position = toClipIf(presence > 0.0, (world + (facing * size)) + (side * (corner.y * radius)));
    o.shape = corner.yyyy;
    return o;
}

#ifdef FRAGMENT
vec4 shade(Varyings i)
{
    return vec4(i.color.xyz, clamp((1.5 * i.color.w) * (1.0 - (i.shape.x * i.shape.x)), 0.0, 1.0));
}
#endif
`,
  scan: `
uniform float u_runs_rows;
uniform float u_stride;
uniform sampler2D u_runs;

vec4 compute(vec2 uv)
{
    float run = vrfIndex(uv, u_runs_rows);
    vec4 total = vrfTexel(u_runs, uv);
    for (float back = u_stride; back <= min(run, 15.0 * u_stride); back += u_stride)
    {
        total.w += vrfItem(u_runs, u_runs_rows, run - back).w;
    }
    return total;
}
`,
  sky: `
uniform vec4 u_zenith;
uniform vec4 u_horizon;
uniform vec3 u_sun;
uniform vec3 u_sunlight;
uniform vec4 u_lamp;
uniform vec4 u_lamp_axis;
uniform vec3 u_lamp_color;
uniform float u_seconds;
uniform vec3 u_head;

vec3 toEyeInScene(vec3 position)
{
    vec3 span = toEye(toWorld(vec4(position, 1.0)));
    vec3 x = toWorld(vec4(1.0, 0.0, 0.0, 0.0));
    vec3 y = toWorld(vec4(0.0, 1.0, 0.0, 0.0));
    vec3 z = toWorld(vec4(0.0, 0.0, 1.0, 0.0));
    return vec3(dot(span, x), dot(span, y), dot(span, z)) / vec3(dot(x, x));
}

Varyings place(vec3 corner)
{
    vec3 position = u_head + (corner * 150.0);
    Varyings o = Varyings(vec4(0.0), vec4(0.0), vec4(0.0), vec3(0.0));
    o.position = toClip(toWorld(vec4(position, 1.0)));
    o.toEye = toEyeInScene(position);
    return o;
}

vec2 overhead(vec3 direction)
{
    return (direction.xz * 2.2) / vec2(abs(direction.y) + 0.25);
}

vec4 scrambled(vec4 x, vec4 y)
{
    vec4 a = vec4(7.0) + (fract(x * 0.1307) * 41.0);
    vec4 b = vec4(11.0) + (fract(y * 0.1709) * 37.0);
    return fract(((a * 0.173) * b) * (a + b));
}

vec3 bumps(vec2 at)
{
    vec2 cell = floor(at);
    vec2 f = at - cell;
    vec4 h = scrambled(vec4(cell.x) + vec4(0.0, 1.0, 0.0, 1.0), vec4(cell.y) + vec4(0.0, 0.0, 1.0, 1.0));
    vec2 s = (f * f) * (vec2(3.0) - (f * 2.0));
    vec2 rise = (h.yz - vec2(h.x)) + (s.yx * (((h.x - h.y) - h.z) + h.w));
    return vec3(((h.x + (rise.x * s.x)) + ((h.z - h.x) * s.y)) - 0.5, ((f * 6.0) * (vec2(1.0) - f)) * rise);
}

vec3 skyColor(vec3 direction, float billow)
{
    float height = clamp(direction.y, 0.0, 1.0);
    vec3 clear = mix(u_zenith.xyz, u_horizon.xyz, vec3(((1.0 - height) * (1.0 - height)) * (1.0 - height)));
    float cloud = smoothstep(0.0, 0.45, (billow + (1.3 * u_zenith.w)) - 0.55) * clamp(7.0 * height, 0.0, 1.0);
    return mix(clear, u_horizon.xyz * ((0.98 - (0.2 * u_zenith.w)) - (0.3 * billow)), vec3(0.85 * cloud));
}

#ifdef FRAGMENT
vec4 shade(Varyings i)
{
    vec3 direction = -normalize(i.toEye);
    vec2 above = overhead(direction);
    vec3 color = skyColor(direction, (0.8 * bumps(above).x) + (0.3 * bumps(above * 3.1).x));
    float nearSun = clamp(dot(direction, u_sun), 0.0, 1.0);
    float halo = (0.25 * pow(nearSun + 1e-04, 40.0)) + (smoothstep(0.9997, 0.9999, nearSun) * (1.0 - u_zenith.w));
    return vec4(clamp(color + ((u_sunlight * u_sunlight) * halo), vec3(0.0), vec3(1.0)), 1.0);
}
#endif
`,
  soften: `
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform sampler2D u_swirl;

vec2 texelOf(vec3 cell, vec3 shape)
{
    vec3 inside = clamp(cell, vec3(0.0), shape - vec3(1.0));
    float row = floor((inside.z + 0.5) / u_tiles.x);
    return (((inside.xy + vec2(0.5)) / shape.xy) + vec2(inside.z - (row * u_tiles.x), row)) / u_tiles;
}

vec3 bothSides(vec3 cell, vec3 axis)
{
    vec2 low = vrfTexel(u_swirl, texelOf(cell - axis, u_shape)).xy;
    vec2 high = vrfTexel(u_swirl, texelOf(cell + axis, u_shape)).xy;
    return vec3(low + high, low.x - high.x);
}

vec2 unfolded(vec3 direction)
{
    vec3 on = direction / vec3(max(dot(abs(direction), vec3(1.0)), 1e-09));
    vec2 _698 = (vec2(1.0) - abs(on.yx)) * ((step(vec2(0.0), on.xy) * 2.0) - vec2(1.0));
    bvec2 _700 = bvec2(on.z >= 0.0);
    return vec2(_700.x ? on.xy.x : _698.x, _700.y ? on.xy.y : _698.y);
}

vec3 cellAt(vec2 uv)
{
    vec2 tile = floor(uv * u_tiles);
    return vec3(floor(((uv * u_tiles) - tile) * u_shape.xy), tile.x + (tile.y * u_tiles.x));
}

vec4 compute(vec2 uv)
{
    vec3 cell = cellAt(uv);
    vec3 x = bothSides(cell, vec3(1.0, 0.0, 0.0));
    vec3 y = bothSides(cell, vec3(0.0, 1.0, 0.0));
    vec3 z = bothSides(cell, vec3(0.0, 0.0, 1.0));
    return vec4((((vrfTexel(u_swirl, uv).xy + x.xy) + y.xy) + z.xy) / vec2(7.0), unfolded(vec3(x.z, y.z, z.z)));
}
`,
  spheres: `
uniform float u_elapsed;

Varyings place(vec4 sphere, vec4 motion, vec2 corner)
{
    vec3 centre = toWorld(vec4(sphere.xyz + (motion.xyz * u_elapsed), 1.0));
    float size = sphere.w * worldScale();
    vec3 facing = normalize(toEye(centre));
    vec3 front = centre + (facing * (0.5 * size));
    float pixel = max(depthOf(front), 0.01) / focal();
    float reach = ((0.5 * size) / pixel) + 0.5;
    if (corner.x != 0.0)
    {
        front += (((rightOf(facing) * corner.x) + (upOf(facing) * corner.y)) * (reach * pixel));
    }
    Varyings o;
    o.position = toClipIf(size > 0.0, front);
    o.color = u_color;
    if (u_stops > 0.0)
    {
        o.color = colored(motion.w);
    }
    o.shape = vec4(corner, reach, 0.0);
    o.toEye = facing;
    return o;
}

#ifdef FRAGMENT
vec4 shade(Varyings i, vec2 at)
{
    float cover = i.color.w * min(i.shape.z * (1.0 - length(at)), min((2.0 * i.shape.z) - 1.0, 1.0));
    if (cover < 0.05)
    {
        discard;
    }
    vec3 normal = ((rightOf(i.toEye) * at.x) + (upOf(i.toEye) * at.y)) + (i.toEye * sqrt(max(1.0 - dot(at, at), 0.01)));
    return vec4(vrfLight(i.color.xyz, rightHanded(normalize(normal)), rightHanded(i.toEye)), cover);
}
#endif
`,
  spray: `
uniform vec4 u_zenith;
uniform vec4 u_horizon;
uniform vec3 u_sun;
uniform vec3 u_sunlight;
uniform vec4 u_lamp;
uniform vec4 u_lamp_axis;
uniform vec3 u_lamp_color;
uniform float u_seconds;
uniform vec3 u_gravity;
uniform float u_width;
uniform float u_growth;
uniform float u_first;
uniform float u_time;
uniform float u_life;
uniform sampler2D u_drops;

vec3 flown(vec3 start, vec3 velocity, float age, vec4 air)
{
    return dropAt(start, velocity, age, u_gravity, air.w, air.xyz);
}

Varyings puff(vec3 middle, float width, vec4 color, vec2 corner, vec2 random)
{
    vec2 at = corner;
    vec3 centre = toWorld(vec4(middle, 1.0));
    float radius = (0.5 * width) * worldScale();
    float away = length(toEye(centre));
    vec3 facing = toEye(centre) / vec3(away);
    float alpha = color.w * smoothstep(2.0 * radius, (5.0 * radius) + 1e-06, away);
    vec3 shift = (((facing * 0.7) + (rightOf(facing) * at.x)) + (upOf(facing) * at.y)) * radius;
    Varyings o = Varyings(vec4(0.0), vec4(0.0), vec4(0.0), vec3(0.0));
    o.position = toClipIf((alpha * width) > 0.0, centre + shift);
    o.color = vec4(color.xyz, alpha);
    o.shape = vec4(at, vec2(-20.0) - (random * 50.0));
    return o;
}

vec3 skylight(float up)
{
    vec3 horizon = u_horizon.xyz * u_horizon.xyz;
    return mix(horizon * 0.45, (horizon * 0.8) + ((u_zenith.xyz * 0.4) * u_zenith.xyz), vec3(0.5 + (0.5 * up)));
}

vec3 lamplight(vec3 position)
{
    vec3 away = position - u_lamp.xyz;
    float squared = dot(away, away) + 1e-04;
    float beam = smoothstep(u_lamp_axis.w, (0.3 * u_lamp_axis.w) + 0.7, dot(away, u_lamp_axis.xyz) * inversesqrt(squared));
    return (u_lamp_color * u_lamp_color) * ((1.3 * beam) / (1.0 + (squared / (u_lamp.w * u_lamp.w))));
}

vec3 litInAir(vec3 color, vec3 position)
{
    return color * sqrt(clamp((skylight(1.0) + ((u_sunlight * 0.45) * u_sunlight)) + lamplight(position), vec3(0.0), vec3(1.0)));
}

Varyings placeDrop(vec3 start, float age, vec4 axis, vec4 cone, vec4 air, vec4 color, vec2 corner)
{
    vec3 velocity = vrfCone(axis.xyz, cone.z, cone.xy) * cone.w;
    vec3 head = flown(start, velocity, age, air);
    float width = (distance(head, start) < axis.w) ? (u_width + (u_growth * age)) : 0.0;
    float random = fract(97.0 * cone.y);
    vec3 tint = litInAir(mix(color.xyz, vec3(1.0), vec3(0.7 * fract(31.0 * cone.x))), head);
    float left = clamp(1.0 - (age / u_life), 0.0, 1.0);
    Varyings o;
    if (u_growth > 0.0)
    {
        o = puff(head, width, vec4(tint, ((color.w * left) * left) * clamp(8.0 * (1.0 - left), 0.0, 1.0)), corner, cone.xy);
    }
    else
    {
        if (random < 0.02)
        {
            vec3 pale = litInAir(mix(color.xyz, vec3(1.0), vec3(0.7)), head);
            o = puff(head, width * (2.0 + (160.0 * age)), vec4(pale, ((0.3 * color.w) * left) * left), corner, cone.xy);
        }
        else
        {
            vec3 tail = mix(head, start, vec3(0.018 / max(age, 0.018)));
            float opacity = mix(0.12, 0.9, random * random);
            width *= min(0.3 + (10.0 * age), 1.0);
            o = streak(tail, head, width, vec4(tint, color.w * opacity), corner);
        }
    }
    return o;
}

vec4 ofLaunch(vec2 middle, float texels)
{
    return vrfTexel(u_drops, middle + vec2(texels / (5.0 * u_table.x), 0.0));
}

Varyings place(float index, vec2 corner)
{
    float capacity = u_table.x * u_table.y;
    vec2 middle = inTable((u_first + index) - (((u_first + index) < capacity) ? 0.0 : capacity));
    vec4 start = ofLaunch(middle, -2.0);
    vec4 axis = ofLaunch(middle, -1.0);
    float age = max(u_time - start.w, 0.0);
    axis.w = (age < u_life) ? axis.w : 0.0;
    return placeDrop(start.xyz, age, axis, ofLaunch(middle, 0.0), ofLaunch(middle, 1.0), ofLaunch(middle, 2.0), corner);
}

vec4 scrambled(vec4 x, vec4 y)
{
    vec4 a = vec4(7.0) + (fract(x * 0.1307) * 41.0);
    vec4 b = vec4(11.0) + (fract(y * 0.1709) * 37.0);
    return fract(((a * 0.173) * b) * (a + b));
}

vec3 bumps(vec2 at)
{
    vec2 cell = floor(at);
    vec2 f = at - cell;
    vec4 h = scrambled(vec4(cell.x) + vec4(0.0, 1.0, 0.0, 1.0), vec4(cell.y) + vec4(0.0, 0.0, 1.0, 1.0));
    vec2 s = (f * f) * (vec2(3.0) - (f * 2.0));
    vec2 rise = (h.yz - vec2(h.x)) + (s.yx * (((h.x - h.y) - h.z) + h.w));
    return vec3(((h.x + (rise.x * s.x)) + ((h.z - h.x) * s.y)) - 0.5, ((f * 6.0) * (vec2(1.0) - f)) * rise);
}

#ifdef FRAGMENT
vec4 shade(Varyings i)
{
    vec4 color = shadeStreak(i, 0.5, 0.7);
    if (i.shape.z < (-10.0))
    {
        float cover = clamp(1.0 - dot(i.shape.xy, i.shape.xy), 0.0, 1.0);
        color = vec4(i.color.xyz, ((i.color.w * cover) * cover) * (1.0 + (1.4 * bumps((i.shape.xy * 1.7) + i.shape.zw).x)));
    }
    return color;
}
#endif
`,
  streaks: `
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
uniform float u_width;
uniform sampler2D u_field;
uniform sampler2D u_states;

vec4 stateOf(float tracer)
{
    return vrfItem(u_states, u_states_rows, tracer);
}

vec2 texelOf(vec3 cell, vec3 shape)
{
    vec3 inside = clamp(cell, vec3(0.0), shape - vec3(1.0));
    float row = floor((inside.z + 0.5) / u_tiles.x);
    return (((inside.xy + vec2(0.5)) / shape.xy) + vec2(inside.z - (row * u_tiles.x), row)) / u_tiles;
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

float presenceAt(float age)
{
    return step(0.0, age) * clamp(8.0 * min(age + u_smoke, 1.0 - age), 0.0, 1.0);
}

vec3 carried(vec3 at, float dt)
{
    vec3 reach = (vec3(1.0, 1.0, step(1.5, u_shape.z)) * dt) / u_size;
    return at + (reach * flowAt(at + ((reach * 0.5) * flowAt(at).xyz)).xyz);
}

Varyings place(float index, vec2 corner)
{
    vec4 state = stateOf(index);
    vec4 color = u_color;
    if (u_stops > 0.0)
    {
        color = colored(length(flowAt(state.xyz).xyz)) * vec4(1.0, 1.0, 1.0, u_color.w);
    }
    color.w *= (presenceAt(state.w) / (1.0 + (u_smoke * (1.5 + (5.0 * max(state.w, 0.0))))));
    float seconds = (0.03 * u_life) * (1.0 - (0.8 * u_smoke));
    float width = (step(0.0, state.w) * u_width) * (1.0 + ((2.0 * u_smoke) * state.w));
    return streak(inGrid(clamp(carried(state.xyz, -seconds), vec3(0.0), vec3(1.0))), inGrid(state.xyz), width, color, corner);
}

#ifdef FRAGMENT
vec4 shade(Varyings i)
{
    return shadeStreak(i, 1.0 - u_smoke, 0.5 + (0.5 * u_smoke));
}
#endif
`,
  sum: `
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform float u_local_rows;
uniform float u_weights_rows;
uniform float u_bricks_rows;
uniform float u_mask_rows;
uniform vec3 u_sides;
uniform float u_values;
uniform vec3 u_fields;
uniform float u_last;
uniform sampler2D u_mask;
uniform sampler2D u_bricks;
uniform sampler2D u_weights;
uniform sampler2D u_local;

vec3 cellAt(vec2 uv)
{
    vec2 tile = floor(uv * u_tiles);
    return vec3(floor(((uv * u_tiles) - tile) * u_shape.xy), tile.x + (tile.y * u_tiles.x));
}

float numberOf(vec3 cell, vec3 shape)
{
    return cell.x + (shape.x * (cell.y + (shape.y * cell.z)));
}

vec3 nearestHalves(vec3 values)
{
    vec3 grain = exp2(floor(log2(max(abs(values), vec3(6.1036e-05)))) - vec3(10.0));
    return floor((values / grain) + vec3(0.5)) * grain;
}

vec4 compute(vec2 uv)
{
    vec3 cell = cellAt(uv);
    float fluid = (cell.z < u_shape.z) ? step(0.5, vrfItem(u_mask, u_mask_rows, numberOf(cell, u_shape)).x) : 0.0;
    vec3 brick = floor((cell + vec3(0.5)) / u_sides);
    vec2 groups = vrfItem(u_bricks, u_bricks_rows, numberOf(brick, ceil((u_shape - vec3(0.5)) / u_sides))).xy * fluid;
    vec3 within = vec3(numberOf(cell - (brick * u_sides), u_sides)) + (((u_fields * u_sides.x) * u_sides.y) * u_sides.z);
    vec3 total = vec3(0.0);
    for (float group = groups.x; group < (groups.x + groups.y); group += 1.0)
    {
        vec4 weights = vrfItem(u_weights, u_weights_rows, group);
        vec3 items = vec3(group * u_values) + within;
        total.x += dot(weights, vrfItem(u_local, u_local_rows, items.x));
        if (u_fields.y >= 0.0)
        {
            total.y += dot(weights, vrfItem(u_local, u_local_rows, items.y));
        }
        if (u_fields.z >= 0.0)
        {
            total.z += dot(weights, vrfItem(u_local, u_local_rows, items.z));
        }
    }
    vec3 _801 = nearestHalves(total);
    bvec3 _803 = bvec3(u_last > 0.5);
    return vec4(vec3(_803.x ? _801.x : total.x, _803.y ? _801.y : total.y, _803.z ? _801.z : total.z), fluid);
}
`,
  surface: `
uniform vec4 u_zenith;
uniform vec4 u_horizon;
uniform vec3 u_sun;
uniform vec3 u_sunlight;
uniform vec4 u_lamp;
uniform vec4 u_lamp_axis;
uniform vec3 u_lamp_color;
uniform float u_seconds;
uniform vec4 u_mount;
uniform vec2 u_turn;
uniform vec4 u_finish;
uniform vec3 u_wet;
uniform vec3 u_gel;

struct Top
{
    vec3 color;
    vec2 slope;
    float metal;
    float gloss;
    float sparkle;
};

vec3 turned(vec3 v)
{
    vec2 c = cos(u_turn);
    vec2 s = sin(u_turn);
    float level = (c.y * v.x) - (s.y * v.y);
    return vec3((c.x * level) + (s.x * v.z), (s.y * v.x) + (c.y * v.y), (c.x * v.z) - (s.x * level));
}

vec3 toEyeInScene(vec3 position)
{
    vec3 span = toEye(toWorld(vec4(position, 1.0)));
    vec3 x = toWorld(vec4(1.0, 0.0, 0.0, 0.0));
    vec3 y = toWorld(vec4(0.0, 1.0, 0.0, 0.0));
    vec3 z = toWorld(vec4(0.0, 0.0, 1.0, 0.0));
    return vec3(dot(span, x), dot(span, y), dot(span, z)) / vec3(dot(x, x));
}

Varyings place(vec3 vertex, vec3 normal, float value)
{
    vec3 position = u_mount.xyz + turned(vertex * vec3(u_mount.w, 1.0, 1.0));
    Varyings o;
    o.position = toClip(toWorld(vec4(position, 1.0)));
    o.color = vec4(position, 1.0);
    o.shape = vec4(turned(normal * vec3(1.0, u_mount.w, u_mount.w)), value);
    o.toEye = toEyeInScene(position);
    return o;
}

vec4 scrambled(vec4 x, vec4 y)
{
    vec4 a = vec4(7.0) + (fract(x * 0.1307) * 41.0);
    vec4 b = vec4(11.0) + (fract(y * 0.1709) * 37.0);
    return fract(((a * 0.173) * b) * (a + b));
}

vec3 bumps(vec2 at)
{
    vec2 cell = floor(at);
    vec2 f = at - cell;
    vec4 h = scrambled(vec4(cell.x) + vec4(0.0, 1.0, 0.0, 1.0), vec4(cell.y) + vec4(0.0, 0.0, 1.0, 1.0));
    vec2 s = (f * f) * (vec2(3.0) - (f * 2.0));
    vec2 rise = (h.yz - vec2(h.x)) + (s.yx * (((h.x - h.y) - h.z) + h.w));
    return vec3(((h.x + (rise.x * s.x)) + ((h.z - h.x) * s.y)) - 0.5, ((f * 6.0) * (vec2(1.0) - f)) * rise);
}

vec3 detail(vec3 at, float often)
{
    return bumps(vec2((0.8 * at.x) + (0.6 * at.y), (0.8 * at.y) - (0.6 * at.x)) * often) * clamp(1.6 - ((1.4 * often) * at.z), 0.0, 1.0);
}

float jointAt(vec2 seams, vec2 pixel, vec3 at)
{
    vec2 away = ((abs(fract(seams + vec2(0.5)) - vec2(0.5)) / max(pixel, vec2(1e-09))) * at.z) + step(pixel, vec2(1e-09));
    vec2 gap = clamp(((vec2(0.003) - away) / vec2(at.z)) + vec2(0.5), vec2(0.0), vec2(1.0)) * clamp(0.012 / at.z, 0.0, 1.0);
    float nearest = min(away.x, away.y);
    float rivet = length(vec2(nearest - 0.03, 0.05 * (fract(20.0 * (at.x + at.y)) - 0.5)));
    return (0.75 * max(gap.x, gap.y)) + ((0.4 * clamp(((0.005 - rivet) / at.z) + 0.5, 0.0, 1.0)) * clamp(2.0 - (160.0 * at.z), 0.0, 1.0));
}

float needlesAt(vec3 at, vec2 warp)
{
    vec2 _patch = floor((at.xy * 17.0) + warp);
    vec2 way = normalize(scrambled(vec4(_patch.x) + vec4(0.0, 57.0, 0.0, 0.0), _patch.yyyy).xy - vec2(0.499));
    vec2 along = vec2(dot(at.xy, way), (at.x * way.y) - (at.y * way.x));
    return bumps(along * vec2(30.0, 240.0)).x * clamp(1.7 - (220.0 * at.z), 0.0, 1.0);
}

float grainAt(vec3 at)
{
    float octave = log2(2.2 * max(at.z, 0.002));
    vec2 fine = vec2((0.6 * at.x) + (0.8 * at.y), (0.6 * at.y) - (0.8 * at.x)) * exp2(-floor(octave));
    return mix(bumps(fine).x, bumps(fine * 0.5).x, fract(octave)) * clamp((250.0 * at.z) - 0.5, 0.0, 1.0);
}

Top covered(Top under, vec3 color, vec2 slope, float gloss, float share)
{
    Top top;
    top.color = mix(under.color, color, vec3(share));
    top.slope = mix(under.slope, slope, vec2(share));
    top.metal = under.metal * (1.0 - share);
    top.gloss = mix(under.gloss, gloss, share);
    top.sparkle = under.sparkle * (1.0 - share);
    return top;
}

Top coated(Top bare, vec3 at, vec3 broad, float joint, vec4 ice, vec2 fluid)
{
    vec3 lumps = detail(at, 8.0);
    vec3 clumps = detail(at, 53.0);
    vec3 grains = detail(at, 150.0);
    float needles = needlesAt(at, (lumps.yz * 0.5) + (clumps.yz * 0.25));
    vec4 there = clamp(ice * 12.0, vec4(0.0), vec4(1.0));
    Top top = bare;
    top = covered(top, (top.color * 0.9) + vec3(0.03), (lumps.yz * 0.035) + (clumps.yz * 0.012), 1.0, (0.3 * there.w) * (0.5 + ice.w));
    top.gloss = mix(top.gloss, 1.0, there.w);
    top.slope += (((lumps.yz * 0.02) + (clumps.yz * 0.008)) * ice.w);
    float bead = there.z * smoothstep(-0.15, 0.3, ((((0.6 * clumps.x) + (0.8 * grains.x)) + (0.2 * lumps.x)) + (0.75 * ice.z)) - 0.22);
    vec3 milky = vec3(0.62, 0.7, 0.77) * (((1.0 + (0.3 * clumps.x)) + (0.6 * grains.x)) - (0.22 * clumps.y));
    top = covered(top, milky, (clumps.yz * 0.3) + (grains.yz * 0.3), 0.9, bead * (0.5 + (0.35 * ice.z)));
    float speckle = grainAt(at);
    float fur = (((0.65 * needles) + (0.5 * grains.x)) + (0.2 * clumps.x)) + (0.5 * speckle);
    float frost = there.x * clamp(((((0.12 + (0.68 * ice.x)) + (0.4 * broad.x)) + (0.3 * lumps.x)) + (0.8 * fur)) - (1.6 * joint), 0.0, 1.0);
    top = covered(top, vec3(0.88, 0.92, 0.96) * (1.0 + (0.25 * fur)), (grains.yz * 0.22) + (clumps.yz * 0.07), 0.0, frost);
    top.gloss *= (1.0 - (there.x * clamp(0.5 + ice.x, 0.0, 1.0)));
    float heap = (((((1.5 * ice.y) - 0.42) + (0.55 * clumps.x)) + (0.45 * lumps.x)) + (0.4 * grains.x)) + (0.25 * broad.x);
    float snow = there.y * smoothstep((-0.04) - (8.0 * at.z), 0.1 + (8.0 * at.z), heap);
    vec2 drifts = (((broad.yz * 0.22) + (lumps.yz * 0.16)) + (clumps.yz * 0.1)) + (grains.yz * 0.14);
    float shaded = clamp(((0.25 + (1.5 * drifts.x)) - (0.35 * ((lumps.x + clumps.x) + grains.x))) + clamp(0.4 - (2.0 * heap), 0.0, 1.0), 0.0, 1.0);
    top = covered(top, mix(vec3(1.0), vec3(0.62, 0.7, 0.84), vec3(shaded)), drifts, 0.0, snow);
    float white = max(frost, snow);
    top.sparkle = max(frost, 0.5 * snow) * smoothstep(0.3, 0.42, max(grains.x, speckle));
    vec3 runs = bumps((at.xy * vec2(1.7, 15.0)) + (lumps.yz * 0.12)) * clamp(1.6 - (20.0 * at.z), 0.0, 1.0);
    vec2 depth = clamp(fluid * (vec2(1.0) + (vec2(0.5, 0.3) * (runs.x + (0.6 * broad.x)))), vec2(0.0), vec2(1.0));
    float soaked = smoothstep(0.02, 0.14, depth.x + depth.y) * (1.0 - (0.75 * white));
    vec3 dye = mix(u_wet * u_wet, u_gel * u_gel, vec3(depth.y / (((0.4 * depth.x) + depth.y) + 1e-04)));
    float tint = (1.0 - exp(((-2.0) * depth.x) - (2.8 * depth.y))) * (1.0 - (0.5 * white));
    vec3 stained = (top.color * mix(vec3(0.85), (dye * 1.9) + vec3(0.04), vec3(tint))) + (dye * ((0.12 * tint) * depth.y));
    vec2 ripples = ((lumps.yz * 0.025) + (clumps.yz * 0.01)) + (vec2(0.008, 0.06) * runs.yz);
    top.color = mix(top.color, stained, vec3(soaked));
    top.slope = mix(top.slope, (broad.yz * 0.04) + (ripples * (1.0 - (0.75 * depth.y))), vec2(soaked));
    top.metal *= (1.0 - (0.75 * soaked));
    top.gloss = mix(top.gloss, 1.0, soaked);
    top.sparkle *= (1.0 - soaked);
    return top;
}

float glintOf(Top top, vec3 normal, vec3 view, vec3 towards)
{
    float facing = max(dot(normal, normalize(towards + view)), 1e-04);
    float sharpness = exp2(2.0 + (7.0 * top.gloss));
    return ((pow(facing, sharpness) * top.gloss) * (0.1 + (0.003 * sharpness))) + (((1.6 * top.sparkle) * facing) * facing);
}

vec3 lamplight(vec3 position)
{
    vec3 away = position - u_lamp.xyz;
    float squared = dot(away, away) + 1e-04;
    float beam = smoothstep(u_lamp_axis.w, (0.3 * u_lamp_axis.w) + 0.7, dot(away, u_lamp_axis.xyz) * inversesqrt(squared));
    return (u_lamp_color * u_lamp_color) * ((1.3 * beam) / (1.0 + (squared / (u_lamp.w * u_lamp.w))));
}

vec3 skylight(float up)
{
    vec3 horizon = u_horizon.xyz * u_horizon.xyz;
    return mix(horizon * 0.45, (horizon * 0.8) + ((u_zenith.xyz * 0.4) * u_zenith.xyz), vec3(0.5 + (0.5 * up)));
}

vec2 overhead(vec3 direction)
{
    return (direction.xz * 2.2) / vec2(abs(direction.y) + 0.25);
}

vec3 skyColor(vec3 direction, float billow)
{
    float height = clamp(direction.y, 0.0, 1.0);
    vec3 clear = mix(u_zenith.xyz, u_horizon.xyz, vec3(((1.0 - height) * (1.0 - height)) * (1.0 - height)));
    float cloud = smoothstep(0.0, 0.45, (billow + (1.3 * u_zenith.w)) - 0.55) * clamp(7.0 * height, 0.0, 1.0);
    return mix(clear, u_horizon.xyz * ((0.98 - (0.2 * u_zenith.w)) - (0.3 * billow)), vec3(0.85 * cloud));
}

vec3 lit(Top top, vec3 position, vec3 smooth_normal, vec3 view)
{
    vec3 tilt = vec3(top.slope.x, 0.0, top.slope.y);
    vec3 normal = normalize((smooth_normal - tilt) + (smooth_normal * dot(tilt, smooth_normal)));
    vec3 toLamp = normalize(u_lamp.xyz - position);
    vec3 sun = (u_sunlight * u_sunlight) * 0.75;
    vec3 lamp = lamplight(position);
    vec3 diffuse = (skylight(normal.y) + (sun * clamp(dot(normal, u_sun), 0.0, 1.0))) + (lamp * clamp(dot(normal, toLamp), 0.0, 1.0));
    vec3 ray = reflect(-view, normal);
    float billow = bumps(overhead(ray) * 2.6).x;
    vec3 sky = skyColor(ray, billow);
    vec3 mirrored = mix(skylight(ray.y), (sky * sky) * mix(0.25, 1.15, smoothstep(-0.06, 0.04, ray.y)), vec3(top.gloss));
    float edge = 1.0 - clamp(dot(normal, view), 0.0, 1.0);
    float fresnel = (top.gloss * top.gloss) * (0.04 + (((((0.7 * edge) * edge) * edge) * edge) * edge));
    vec3 body = top.color * mix(diffuse, mirrored + ((diffuse + lamp) * 0.22), vec3(top.metal));
    vec3 glints = (sun * glintOf(top, normal, view, u_sun)) + (lamp * glintOf(top, normal, view, toLamp));
    float bright = (0.3 * smoothstep(-0.1, 0.25, -billow)) + smoothstep(0.2, 0.3, -billow);
    float sheen = ((smoothstep(0.85, 1.0, top.gloss) * bright) * clamp(8.0 * ray.y, 0.0, 1.0)) * clamp(1.3 - (1.8 * top.metal), 0.0, 1.0);
    return (mix(body, mirrored, vec3(fresnel)) + glints) + ((skylight(1.0) + (lamp * 0.5)) * (sheen * (0.16 + ((0.7 * edge) * edge))));
}

#ifdef FRAGMENT
vec4 shade(Varyings i, vec4 ice, vec4 more, bool coats)
{
    vec3 position = i.color.xyz;
    vec2 flat_at = position.xz + (vec2(0.53, 0.71) * position.y);
    vec3 at = vec3(flat_at, max(0.5 * length(fwidth(flat_at)), 1e-05));
    float joint = jointAt(more.zw, fwidth(more.zw) * 0.7, at);
    vec3 view = normalize(i.toEye);
    vec3 normal = normalize(i.shape.xyz);
    vec3 _2311 = -normal;
    bvec3 _2313 = bvec3(dot(normal, view) < 0.0);
    normal = vec3(_2313.x ? _2311.x : normal.x, _2313.y ? _2311.y : normal.y, _2313.z ? _2311.z : normal.z);
    vec3 broad = detail(at, 1.4);
    float stains = 0.08 * broad.x;
    if (u_finish.z > 0.0)
    {
        stains += (u_finish.z * (((0.45 * detail(at, 0.23).x) + (0.2 * broad.x)) + (0.3 * detail(at, 23.0).x)));
    }
    Top top;
    top.color = ((u_color.xyz * u_color.xyz) * (1.0 + stains)) * (1.0 - joint);
    top.slope = broad.yz * 0.006;
    top.metal = u_finish.x;
    top.gloss = clamp(u_finish.y - stains, 0.0, 1.0);
    top.sparkle = 0.0;
    if (coats)
    {
        top = coated(top, at, broad, joint, ice, more.xy);
    }
    vec3 light = lit(top, position, normal, view);
    vec3 color = mix(sqrt(light * inversesqrt(vec3(1.0) + ((((light * 0.6) * light) * light) * light))), u_color.xyz, vec3(u_finish.w));
    if (u_stops > 0.0)
    {
        vec4 over = colored(i.shape.w);
        color = mix(color, over.xyz, vec3(over.w));
    }
    float away = length(i.toEye);
    float fog = max(1.0 - exp(((-3.0) * away) / u_horizon.w), smoothstep(60.0, 140.0, away));
    return vec4(mix(clamp(color, vec3(0.0), vec3(1.0)), u_horizon.xyz, vec3(fog)), u_color.w);
}
#endif
`,
  swirl: `
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform vec3 u_offset;
uniform vec3 u_scale;
uniform vec3 u_size;
uniform float u_level;
uniform vec3 u_axis;
uniform sampler2D u_field;

vec3 cellAt(vec2 uv)
{
    vec2 tile = floor(uv * u_tiles);
    return vec3(floor(((uv * u_tiles) - tile) * u_shape.xy), tile.x + (tile.y * u_tiles.x));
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

vec4 compute(vec2 uv)
{
    vec3 cell = cellAt(uv);
    vec4 x = slopeAt(cell, vec3(1.0, 0.0, 0.0)) / vec4(u_level);
    vec4 y = slopeAt(cell, vec3(0.0, 1.0, 0.0)) / vec4(u_level);
    vec4 z = slopeAt(cell, vec3(0.0, 0.0, 1.0)) / vec4(u_level);
    vec3 curl = curlOf(x.xyz, y.xyz, z.xyz);
    vec3 stretch = vec3(x.x, y.y, z.z);
    vec3 skew = vec3(y.z + z.y, z.x + x.z, x.y + y.x);
    float swirl = length(curl) - (1.4 * sqrt((2.0 * dot(stretch, stretch)) + dot(skew, skew)));
    float clear = ((sign(x.w) * sign(y.w)) * sign(z.w)) * step(0.5, vrfTexel(u_field, uv).w);
    vec2 values = vec2(mix(-length(curl), swirl, clear), dot(curl, u_axis));
    return vec4(clamp(values, vec2(-60000.0), vec2(60000.0)), 0.0, 0.0);
}
`,
  trail: `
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
uniform float u_rows;
uniform sampler2D u_field;
uniform sampler2D u_states;

vec4 stateOf(float tracer)
{
    return vrfItem(u_states, u_states_rows, tracer);
}

vec2 texelOf(vec3 cell, vec3 shape)
{
    vec3 inside = clamp(cell, vec3(0.0), shape - vec3(1.0));
    float row = floor((inside.z + 0.5) / u_tiles.x);
    return (((inside.xy + vec2(0.5)) / shape.xy) + vec2(inside.z - (row * u_tiles.x), row)) / u_tiles;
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

vec3 carried(vec3 at, float dt)
{
    vec3 reach = (vec3(1.0, 1.0, step(1.5, u_shape.z)) * dt) / u_size;
    return at + (reach * flowAt(at + ((reach * 0.5) * flowAt(at).xyz)).xyz);
}

bool isInside(vec3 at)
{
    vec3 away = abs(at - vec3(0.5));
    return max(away.x, max(away.y, away.z)) <= 0.5;
}

bool isFluid(vec3 at)
{
    return isInside(at) && (flowAt(at).w >= 0.5);
}

vec4 compute(vec2 uv)
{
    vec2 which = vrfDivide(vrfIndex(uv, u_rows), 16.0);
    vec4 state = stateOf(which.x);
    float steps = ((which.x < u_count) && (state.w >= 0.0)) ? which.y : 0.0;
    float dt = ((u_smoke > 0.5) ? min(u_trail, state.w * u_life) : u_trail) / 15.0;
    vec3 at = state.xyz;
    bool going = true;
    for (float done = 0.0; (done < steps) && going; done += 1.0)
    {
        at = carried(at, -dt);
        going = isFluid(at);
    }
    return vec4(at, (going ? 1.0 : (-1.0)) * (length(flowAt(at).xyz) + 1e-30));
}
`,
  vortices: `
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform float u_facets_rows;
uniform float u_level;
uniform sampler2D u_swirl;
uniform sampler2D u_facets;

vec2 texelOf(vec3 cell, vec3 shape)
{
    vec3 inside = clamp(cell, vec3(0.0), shape - vec3(1.0));
    float row = floor((inside.z + 0.5) / u_tiles.x);
    return (((inside.xy + vec2(0.5)) / shape.xy) + vec2(inside.z - (row * u_tiles.x), row)) / u_tiles;
}

vec4 swirlOf(vec3 cell, float x, float y, float z)
{
    return vrfTexel(u_swirl, texelOf(cell + vec3(x, y, z), u_shape)) - vec4(1.0, 0.0, 0.0, 0.0);
}

vec4 lookOf(vec4 texel)
{
    float z = (1.0 - abs(texel.z)) - abs(texel.w);
    return vec4(normalize(vec3(texel.zw + (((step(vec2(0.0), texel.zw) * 2.0) - vec2(1.0)) * min(z, 0.0)), z)), texel.y);
}

vec4 blended(vec4 a, vec4 b, vec4 c, vec4 d, vec2 share)
{
    return mix(mix(lookOf(a), lookOf(b), vec4(share.x)), mix(lookOf(c), lookOf(d), vec4(share.x)), vec4(share.y));
}

vec4 crossings(vec4 from, vec4 to)
{
    vec4 crossed = abs(step(vec4(0.0), from) - step(vec4(0.0), to));
    vec4 along = abs(from) / max(abs(from - to), vec4(1e-09));
    return vec4(dot(crossed, along), crossed.y + crossed.w, crossed.z + crossed.w, dot(crossed, vec4(1.0)));
}

vec3 slopeInWorld(vec3 rise)
{
    vec3 steep = (rise * u_shape) / vec3(dot(u_across, u_across), dot(u_up, u_up), dot(u_deep, u_deep));
    return toWorld(vec4(((u_across * steep.x) + (u_up * steep.y)) + (u_deep * steep.z), 0.0));
}

Varyings place(float index, vec2 corner)
{
    Varyings o = Varyings(vec4(0.0), vec4(0.0), vec4(0.0), vec3(0.0));
    o.position = toClipIf(false, o.toEye);
    vec4 facet = vrfItem(u_facets, u_facets_rows, index);
    if (facet.w < 0.5)
    {
        return o;
    }
    vec3 back = vec3(0.0, corner.x, 0.5 + (0.5 * corner.y));
    bvec3 _1185 = bvec3(facet.w < 2.5);
    vec3 _1186 = vec3(_1185.x ? back.zxy.x : back.yzx.x, _1185.y ? back.zxy.y : back.yzx.y, _1185.z ? back.zxy.z : back.yzx.z);
    bvec3 _1187 = bvec3(facet.w < 1.5);
    vec3 cell = facet.xyz - vec3(_1187.x ? back.x : _1186.x, _1187.y ? back.y : _1186.y, _1187.z ? back.z : _1186.z);
    vec4 a = swirlOf(cell, 0.0, 0.0, 0.0);
    vec4 b = swirlOf(cell, 1.0, 0.0, 0.0);
    vec4 c = swirlOf(cell, 0.0, 1.0, 0.0);
    vec4 d = swirlOf(cell, 1.0, 1.0, 0.0);
    vec4 e = swirlOf(cell, 0.0, 0.0, 1.0);
    vec4 f = swirlOf(cell, 1.0, 0.0, 1.0);
    vec4 g = swirlOf(cell, 0.0, 1.0, 1.0);
    vec4 h = swirlOf(cell, 1.0, 1.0, 1.0);
    vec4 near = vec4(a.x, b.x, c.x, d.x);
    vec4 far = vec4(e.x, f.x, g.x, h.x);
    vec4 total = (crossings(vec4(near.xz, far.xz), vec4(near.yw, far.yw)) + crossings(vec4(near.xy, far.xy), vec4(near.zw, far.zw)).yxzw) + crossings(near, far).yzxw;
    vec3 share = total.xyz / vec3(max(total.w, 1.0));
    vec4 look = mix(blended(a, b, c, d, share.xy), blended(e, f, g, h, share.xy), vec4(share.z));
    vec3 world = toWorld(vec4(inGrid(((cell + share) + vec3(0.5)) / u_shape), 1.0));
    o.position = toClip(world);
    o.color = u_color;
    if (u_stops > 0.0)
    {
        vec3 _1341 = colored(look.w * u_level).xyz;
        o.color.x = _1341.x;
        o.color.y = _1341.y;
        o.color.z = _1341.z;
    }
    vec3 _1355 = rightHanded(normalize(slopeInWorld(look.xyz) + vec3(1e-12)));
    o.shape.x = _1355.x;
    o.shape.y = _1355.y;
    o.shape.z = _1355.z;
    o.toEye = rightHanded(toEye(world));
    return o;
}

#ifdef FRAGMENT
vec4 shade(Varyings i)
{
    vec3 normal = normalize(i.shape.xyz);
    vec3 facing = normalize(i.toEye);
    float rim = 1.0 - abs(dot(normal, facing));
    vec3 color = vrfLight(i.color.xyz, normal, facing) * (1.1 + ((mix(0.4, -0.55, step(1.0, u_color.w)) * rim) * rim));
    return vec4(clamp(color, vec3(0.0), vec3(1.0)), mix(i.color.w, 1.0, ((0.8 * rim) * rim) * sign(i.color.w)));
}
#endif
`,
  weigh: `
uniform float u_mix_rows;
uniform float u_quads;
uniform float u_groups;
uniform float u_rows;
uniform sampler2D u_mix;
uniform sampler2D u_coefficients;

vec4 mixOf(float mode, float group)
{
    return vrfItem(u_mix, u_mix_rows, (mode * u_groups) + group);
}

vec4 compute(vec2 uv)
{
    float group = vrfIndex(uv, u_rows);
    float quads = (group < u_groups) ? u_quads : 0.0;
    vec4 total = vec4(0.0);
    for (float quad = 0.0; quad < quads; quad += 1.0)
    {
        vec4 four = vrfTexel(u_coefficients, vec2((quad + 0.5) / u_quads, 0.5));
        float mode = 4.0 * quad;
        total += ((((mixOf(mode, group) * four.x) + (mixOf(mode + 1.0, group) * four.y)) + (mixOf(mode + 2.0, group) * four.z)) + (mixOf(mode + 3.0, group) * four.w));
    }
    return total;
}
`,
};
