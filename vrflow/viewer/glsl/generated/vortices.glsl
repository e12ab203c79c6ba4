// Generated from shaders/ by `python -m generate`. Do not edit.
uniform vec3 u_shape;
uniform vec2 u_tiles;
uniform float u_facets_rows;
uniform float u_level;
uniform sampler2D u_swirl;
uniform sampler2D u_facets;

vec2 texelOf(vec3 cell, vec3 shape)
{
    vec3 inside = clamp(cell, vec3(0.0), shape - vec3(1.0));
    float row = floor((inside.z + 0.5) / u_tiles.x);
    return (((inside.xy + vec2(0.5)) / shape.xy) + vec2(inside.z - (row * u_tiles.x), row)) / u_tiles;
}

vec2 swirlOf(vec3 cell, float x, float y, float z)
{
    return vrfTexel(u_swirl, texelOf(cell + vec3(x, y, z), u_shape)).xy - vec2(1.0, 0.0);
}

vec4 crossings(vec4 from, vec4 to)
{
    vec4 crossed = abs(step(vec4(0.0), from) - step(vec4(0.0), to));
    vec4 along = abs(from) / max(abs(from - to), vec4(1e-09));
    return vec4(dot(crossed, along), crossed.y + crossed.w, crossed.z + crossed.w, dot(crossed, vec4(1.0)));
}

float blended(vec4 values, vec2 share)
{
    vec2 sides = mix(values.xz, values.yw, vec2(share.x));
    return mix(sides.x, sides.y, share.y);
}

vec3 slopeInWorld(vec3 rise)
{
    vec3 steep = (rise * u_shape) / vec3(dot(u_across, u_across), dot(u_up, u_up), dot(u_deep, u_deep));
    return toWorld(vec4(((u_across * steep.x) + (u_up * steep.y)) + (u_deep * steep.z), 0.0));
}

Varyings place(float index, vec2 corner)
{
    Varyings o = Varyings(vec4(0.0), vec4(0.0), vec4(0.0), vec3(0.0));
    o.position = toClipIf(false, o.toEye);
    vec4 facet = vrfItem(u_facets, u_facets_rows, index);
    if (facet.w < 0.5)
    {
        return o;
    }
    vec3 back = vec3(0.0, corner.x, 0.5 + (0.5 * corner.y));
    bvec3 _1194 = bvec3(facet.w < 2.5);
    vec3 _1195 = vec3(_1194.x ? back.zxy.x : back.yzx.x, _1194.y ? back.zxy.y : back.yzx.y, _1194.z ? back.zxy.z : back.yzx.z);
    bvec3 _1196 = bvec3(facet.w < 1.5);
    vec3 cell = facet.xyz - vec3(_1196.x ? back.x : _1195.x, _1196.y ? back.y : _1195.y, _1196.z ? back.z : _1195.z);
    vec4 near = vec4(swirlOf(cell, 0.0, 0.0, 0.0), swirlOf(cell, 1.0, 0.0, 0.0));
    vec4 nearUp = vec4(swirlOf(cell, 0.0, 1.0, 0.0), swirlOf(cell, 1.0, 1.0, 0.0));
    vec4 far = vec4(swirlOf(cell, 0.0, 0.0, 1.0), swirlOf(cell, 1.0, 0.0, 1.0));
    vec4 farUp = vec4(swirlOf(cell, 0.0, 1.0, 1.0), swirlOf(cell, 1.0, 1.0, 1.0));
    vec4 x0 = vec4(near.x, nearUp.x, far.x, farUp.x);
    vec4 x1 = vec4(near.z, nearUp.z, far.z, farUp.z);
    vec4 y0 = vec4(near.xz, far.xz);
    vec4 y1 = vec4(nearUp.xz, farUp.xz);
    vec4 z0 = vec4(near.xz, nearUp.xz);
    vec4 z1 = vec4(far.xz, farUp.xz);
    vec4 total = (crossings(x0, x1) + crossings(y0, y1).yxzw) + crossings(z0, z1).yzxw;
    vec3 share = total.xyz / vec3(max(total.w, 1.0));
    vec3 fall = vec3(blended(x0 - x1, share.yz), blended(y0 - y1, share.xz), blended(z0 - z1, share.xy));
    float spin = blended(mix(vec4(near.yw, nearUp.yw), vec4(far.yw, farUp.yw), vec4(share.z)), share.xy);
    vec3 world = toWorld(vec4(inGrid(((cell + share) + vec3(0.5)) / u_shape), 1.0));
    o.position = toClip(world);
    o.color = u_color;
    if (u_stops > 0.0)
    {
        vec3 _1400 = colored(spin * u_level).xyz;
        o.color.x = _1400.x;
        o.color.y = _1400.y;
        o.color.z = _1400.z;
    }
    vec3 _1413 = rightHanded(normalize(slopeInWorld(fall) + vec3(1e-12)));
    o.shape.x = _1413.x;
    o.shape.y = _1413.y;
    o.shape.z = _1413.z;
    o.toEye = rightHanded(toEye(world));
    return o;
}

#ifdef FRAGMENT
vec4 shade(Varyings i)
{
    vec3 normal = normalize(i.shape.xyz);
    vec3 facing = normalize(i.toEye);
    float rim = 1.0 - abs(dot(normal, facing));
    vec3 color = vrfLight(i.color.xyz, normal, facing) * (1.1 + ((mix(0.4, -0.55, step(1.0, i.color.w)) * rim) * rim));
    return vec4(clamp(color, vec3(0.0), vec3(1.0)), mix(i.color.w, 1.0, ((0.8 * rim) * rim) * sign(i.color.w)));
}
#endif
