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
