// Generated from shaders/ by `python -m generate`. Do not edit.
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
    at.x = (2.0 * at.x) - 1.0;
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
            vec3 tail = flown(start, velocity, max(age - 0.008, 0.0), air);
            float opacity = mix(0.35, 1.0, random);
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
