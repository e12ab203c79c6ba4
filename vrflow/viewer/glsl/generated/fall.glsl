// Generated from shaders/ by `python -m generate`. Do not edit.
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

vec3 toEyeInScene(vec3 position)
{
    vec3 span = toEye(toWorld(vec4(position, 1.0)));
    vec3 x = toWorld(vec4(1.0, 0.0, 0.0, 0.0));
    vec3 y = toWorld(vec4(0.0, 1.0, 0.0, 0.0));
    vec3 z = toWorld(vec4(0.0, 0.0, 1.0, 0.0));
    return vec3(dot(span, x), dot(span, y), dot(span, z)) / vec3(dot(x, x));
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
