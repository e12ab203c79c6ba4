// Generated from shaders/ by `python -m generate`. Do not edit.
export const GLSL = {
  vrflow: `
uniform vec4 vrfCoefficients[128];

vec4 vrfTexel(sampler2D source, vec2 uv)
{
    return textureLod(source, vec2(vec4(uv, 0.0, 0.0).xy), vec4(uv, 0.0, 0.0).w);
}

vec4 vrfExpand(sampler2D atlas, vec2 uv, vec2 tiles)
{
    vec4 total = vec4(0.0);
    vec2 tile = vec2(0.0);
    vec2 pitch = vec2(1.0) / tiles;
    int count = 4 * int((tiles.x * tiles.y) + 0.5);
    for (int m = 0; m < count; m += 4)
    {
        vec4 modes = vrfTexel(atlas, (tile + uv) * pitch);
        total += ((((vrfCoefficients[m] * modes.x) + (vrfCoefficients[m + 1] * modes.y)) + (vrfCoefficients[m + 2] * modes.z)) + (vrfCoefficients[m + 3] * modes.w));
        tile.x += 1.0;
        if ((tile.x + 0.5) > tiles.x)
        {
            tile = vec2(0.0, tile.y + 1.0);
        }
    }
    return total;
}

vec4 vrfKnotWeights(vec4 times, int count)
{
    vec4 weights = vec4(0.0);
    for (int k = 0; k < 4; k++)
    {
        float weight = float(k < count);
        for (int j = 0; j < 4; j++)
        {
            if (((j != k) && (j < count)) && (k < count))
            {
                weight *= (times[j] / (times[j] - times[k]));
            }
        }
        weights[k] = weight;
    }
    return weights;
}

vec2 vrfStacked(vec2 cell, float field, vec3 shape)
{
    vec2 inside = clamp(cell, vec2(0.0), shape.xy - vec2(1.0)) + vec2(0.5);
    return vec2(inside.x, inside.y + (field * shape.y)) / vec2(shape.x, shape.y * shape.z);
}

float vrfModal(sampler2D knots, vec2 uv, float field, vec3 shape, vec4 weights)
{
    vec2 place = (uv * shape.xy) - vec2(0.5);
    vec2 cell = floor(place);
    vec2 share = place - cell;
    vec4 below = mix(vrfTexel(knots, vrfStacked(cell, field, shape)), vrfTexel(knots, vrfStacked(cell + vec2(1.0, 0.0), field, shape)), vec4(share.x));
    vec4 above = mix(vrfTexel(knots, vrfStacked(cell + vec2(0.0, 1.0), field, shape)), vrfTexel(knots, vrfStacked(cell + vec2(1.0), field, shape)), vec4(share.x));
    return dot(mix(below, above, vec4(share.y)), weights);
}

float vrfResidual(sampler2D planes, vec2 uv, float field, vec3 shape)
{
    return vrfTexel(planes, vrfStacked(floor(uv * shape.xy), field, shape)).x;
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

vec4 vrfTracer(sampler2D pair, vec4 state, vec4 units, vec2 size, float dt, float life, vec2 start, float source)
{
    vec2 uv = vrfAdvect(pair, state.xy, units, size, dt);
    float age = state.z + (dt / life);
    bool outside = max(abs(uv.x - 0.5), abs(uv.y - 0.5)) > 0.5;
    bool lost = (state.w > 0.5) && (outside || (vrfTexel(pair, uv).w < 0.5));
    if ((age < 1.0) && (!lost))
    {
        return vec4(uv, age, state.w);
    }
    vec2 _585 = fract(uv);
    bvec2 _587 = bvec2(((source > 1.5) && outside) && (age < 1.0));
    uv = vec2(_587.x ? _585.x : start.x, _587.y ? _585.y : start.y);
    bool fluid = (max(abs(uv.x - 0.5), abs(uv.y - 0.5)) <= 0.5) && (vrfTexel(pair, uv).w >= 0.5);
    return vec4(uv, fract(age), float((source > 0.5) && fluid));
}

vec2 vrfProject(vec3 position, vec3 corner, vec3 across, vec3 up)
{
    vec3 away = position - corner;
    return vec2(dot(away, across) / dot(across, across), dot(away, up) / dot(up, up));
}

vec3 vrfCone(vec3 axis, float angle, vec2 random)
{
    bvec3 _641 = bvec3(abs(axis.y) < 0.9);
    vec3 side = normalize(cross(axis, vec3(_641.x ? vec3(0.0, 1.0, 0.0).x : vec3(1.0, 0.0, 0.0).x, _641.y ? vec3(0.0, 1.0, 0.0).y : vec3(1.0, 0.0, 0.0).y, _641.z ? vec3(0.0, 1.0, 0.0).z : vec3(1.0, 0.0, 0.0).z)));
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
    vec3 _798 = -normal;
    bvec3 _799 = bvec3(dot(normal, toEye) < 0.0);
    vec3 facing = vec3(_799.x ? _798.x : normal.x, _799.y ? _798.y : normal.y, _799.z ? _798.z : normal.z);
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
  compose: `
uniform vec3 u_knots_shape;
uniform vec4 u_times;
uniform float u_count;
uniform vec3 u_planes_shape;
uniform vec2 u_fields;
uniform vec4 u_units;
uniform sampler2D u_knots;
uniform sampler2D u_planes;
uniform sampler2D u_mask;

float fieldAt(vec2 uv, float field, vec4 weights)
{
    return vrfModal(u_knots, uv, field, u_knots_shape, weights) + vrfResidual(u_planes, uv, field, u_planes_shape);
}

vec2 nearestHalves(vec2 values)
{
    vec2 grain = exp2(floor(log2(max(abs(values), vec2(6.1036e-05)))) - vec2(10.0));
    return floor((values / grain) + vec2(0.5)) * grain;
}

vec4 compute(vec2 uv)
{
    vec4 weights = vrfKnotWeights(u_times, int(u_count));
    vec2 values = vec2(fieldAt(uv, u_fields.x, weights), fieldAt(uv, u_fields.y, weights));
    return vec4(nearestHalves(u_units.xy + (u_units.zw * values)), 0.0, 1.0) * step(0.5, vrfTexel(u_mask, uv).x);
}
`,
  expand: `
uniform vec2 u_tiles;
uniform sampler2D u_previous;
uniform sampler2D u_atlas;

vec4 compute(vec2 uv)
{
    return vrfTexel(u_previous, uv) + vrfExpand(u_atlas, uv, u_tiles);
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
  slice: `
uniform vec2 u_cells;
uniform vec4 u_minus_units;
uniform vec2 u_minus_cells;
uniform vec3 u_look;
uniform sampler2D u_minus;

vec3 valuesAt(sampler2D pair, vec2 uv, vec4 units, vec2 cells, int quantity)
{
    vec3 values = vrfSample(pair, uv, units);
    if (quantity == 2)
    {
        values.x = vrfVorticity(pair, uv, units, cells, u_metres);
    }
    return values;
}

#ifdef FRAGMENT
vec4 shade(Varyings i, int quantity, bool subtract)
{
    vec3 values = valuesAt(u_pair, i.shape.xy, u_units, u_cells, quantity);
    if (subtract)
    {
        vec3 other = valuesAt(u_minus, i.shape.xy, u_minus_units, u_minus_cells, quantity);
        values = vec3(values.xy - other.xy, min(values.z, other.z));
    }
    if (values.z < 0.5)
    {
        discard;
    }
    vec4 color = colored((quantity == 1) ? length(values.xy) : values.x);
    vec3 grey = vec3(dot(color.xyz, vec3(0.3, 0.59, 0.11)));
    return vec4(mix(color.xyz, grey, vec3(u_look.y)) * u_look.z, color.w * u_look.x);
}
#endif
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
uniform vec3 u_gravity;
uniform float u_drag;
uniform vec3 u_wind;
uniform float u_width;
uniform float u_first;
uniform float u_time;
uniform float u_life;
uniform sampler2D u_drops;

vec3 flown(vec3 start, vec3 velocity, float age)
{
    return vrfDrop(u_pair, u_units, u_metres, u_corner, u_across, u_up, start, velocity, age, u_gravity, u_drag, u_wind);
}

Varyings placeDrop(vec3 start, float age, vec4 axis, vec4 cone, vec2 corner)
{
    vec3 velocity = vrfCone(axis.xyz, cone.z, cone.xy) * cone.w;
    vec3 head = flown(start, velocity, age);
    float width = (distance(head, start) < axis.w) ? u_width : 0.0;
    float random = fract(97.0 * cone.y);
    vec3 tail = mix(head, start, vec3(0.01 / max(age, 0.01)));
    float opacity = mix(0.12, 0.9, random * random);
    width *= min(0.3 + (10.0 * age), 1.0);
    return streak(tail, head, width, vec4(u_color.xyz, u_color.w * opacity), corner);
}

Varyings place(float index, vec2 corner)
{
    float capacity = u_table.x * u_table.y;
    vec2 middle = inTable((u_first + index) - (((u_first + index) < capacity) ? 0.0 : capacity));
    vec2 texel = vec2(1.0 / (3.0 * u_table.x), 0.0);
    vec4 start = vrfTexel(u_drops, middle - texel);
    vec4 axis = vrfTexel(u_drops, middle);
    float age = max(u_time - start.w, 0.0);
    axis.w = (age < u_life) ? axis.w : 0.0;
    return placeDrop(start.xyz, age, axis, vrfTexel(u_drops, middle + texel), corner);
}

#ifdef FRAGMENT
vec4 shade(Varyings i)
{
    return shadeStreak(i, 0.5, 0.7);
}
#endif
`,
  trace: `
uniform vec4 u_units;
uniform vec2 u_metres;
uniform vec3 u_shift;
uniform float u_steps;
uniform float u_dt;
uniform float u_life;
uniform float u_source;
uniform vec4 u_tips;
uniform vec2 u_spread;
uniform sampler2D u_states;
uniform sampler2D u_seeds;
uniform sampler2D u_pair;

vec4 compute(vec2 uv)
{
    vec4 state = vrfTexel(u_states, uv);
    vec2 seed = vrfTexel(u_seeds, uv).xy;
    vec3 random = fract((vec3(127.0, 59.0, 181.0) * seed.x) + (vec3(71.0, 149.0, 103.0) * seed.y));
    int _887 = int(u_steps) - 1;
    for (int left = _887; left >= 0; left--)
    {
        random = fract(random + u_shift);
        vec2 start = random.xy;
        if (u_source < 1.5)
        {
            vec2 tip = mix(u_tips.xy, u_tips.zw, vec2((float(left) + random.z) / u_steps)) + ((random.xy - vec2(0.5)) * u_spread);
            start = vrfAdvect(u_pair, tip, u_units, u_metres, random.z * u_dt);
        }
        state = vrfTracer(u_pair, state, u_units, u_metres, u_dt, u_life, start, u_source);
    }
    return state;
}
`,
  tracers: `
uniform float u_width;
uniform float u_trail;
uniform float u_smoke;
uniform sampler2D u_states;

Varyings place(float index, vec2 corner)
{
    vec4 state = vrfTexel(u_states, inTable(index));
    vec2 tail = clamp(vrfAdvect(u_pair, state.xy, u_units, u_metres, -u_trail), vec2(0.0), vec2(1.0));
    float opacity = u_color.w * clamp(8.0 * min(state.z + u_smoke, 1.0 - state.z), 0.0, 1.0);
    float growth = u_smoke * state.z;
    growth *= 2.0;
    opacity /= (1.0 + (u_smoke * (1.5 + (5.0 * state.z))));
    float width = (u_width * state.w) * (1.0 + growth);
    return streak(onGrid(tail), onGrid(state.xy), width, vec4(u_color.xyz, opacity), corner);
}

#ifdef FRAGMENT
vec4 shade(Varyings i)
{
    return shadeStreak(i, 1.0 - u_smoke, 0.5 + (0.5 * u_smoke));
}
#endif
`,
};
