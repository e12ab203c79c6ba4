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
