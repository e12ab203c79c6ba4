// Generated from shaders/ by `python -m generate`. Do not edit.

vec4 vrfTexel(sampler2D source, vec2 uv)
{
    return texture2DLod(source, vec2(vec4(uv, 0.0, 0.0).xy), vec4(uv, 0.0, 0.0).w);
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
