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
