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
