// Generated from shaders/ by `python -m generate`. Do not edit.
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
