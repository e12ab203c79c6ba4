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
    float seconds = (0.05 * u_life) * (1.0 - (0.9 * u_smoke));
    float width = (step(0.0, state.w) * u_width) * (1.0 + ((2.0 * u_smoke) * state.w));
    return streak(inGrid(clamp(carried(state.xyz, -seconds), vec3(0.0), vec3(1.0))), inGrid(state.xyz), width, color, corner);
}

#ifdef FRAGMENT
vec4 shade(Varyings i)
{
    return shadeStreak(i, 1.0 - u_smoke, 0.5 + (0.5 * u_smoke));
}
#endif
