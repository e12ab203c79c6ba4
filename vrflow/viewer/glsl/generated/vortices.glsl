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

vec4 swirlOf(vec3 cell, float x, float y, float z)
{
    return vrfTexel(u_swirl, texelOf(cell + vec3(x, y, z), u_shape)) - vec4(1.0, 0.0, 0.0, 0.0);
}

vec4 lookOf(vec4 texel)
{
    float z = (1.0 - abs(texel.z)) - abs(texel.w);
    return vec4(normalize(vec3(texel.zw + (((step(vec2(0.0), texel.zw) * 2.0) - vec2(1.0)) * min(z, 0.0)), z)), texel.y);
}

vec4 blended(vec4 a, vec4 b, vec4 c, vec4 d, vec2 share)
{
    return mix(mix(lookOf(a), lookOf(b), vec4(share.x)), mix(lookOf(c), lookOf(d), vec4(share.x)), vec4(share.y));
}

vec4 crossings(vec4 from, vec4 to)
{
    vec4 crossed = abs(step(vec4(0.0), from) - step(vec4(0.0), to));
    vec4 along = abs(from) / max(abs(from - to), vec4(1e-09));
    return vec4(dot(crossed, along), crossed.y + crossed.w, crossed.z + crossed.w, dot(crossed, vec4(1.0)));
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
    bvec3 _1230 = bvec3(facet.w < 2.5);
    vec3 _1231 = vec3(_1230.x ? back.zxy.x : back.yzx.x, _1230.y ? back.zxy.y : back.yzx.y, _1230.z ? back.zxy.z : back.yzx.z);
    bvec3 _1232 = bvec3(facet.w < 1.5);
    vec3 cell = facet.xyz - vec3(_1232.x ? back.x : _1231.x, _1232.y ? back.y : _1231.y, _1232.z ? back.z : _1231.z);
    vec4 a = swirlOf(cell, 0.0, 0.0, 0.0);
    vec4 b = swirlOf(cell, 1.0, 0.0, 0.0);
    vec4 c = swirlOf(cell, 0.0, 1.0, 0.0);
    vec4 d = swirlOf(cell, 1.0, 1.0, 0.0);
    vec4 e = swirlOf(cell, 0.0, 0.0, 1.0);
    vec4 f = swirlOf(cell, 1.0, 0.0, 1.0);
    vec4 g = swirlOf(cell, 0.0, 1.0, 1.0);
    vec4 h = swirlOf(cell, 1.0, 1.0, 1.0);
    vec4 near = vec4(a.x, b.x, c.x, d.x);
    vec4 far = vec4(e.x, f.x, g.x, h.x);
    vec4 total = (crossings(vec4(near.xz, far.xz), vec4(near.yw, far.yw)) + crossings(vec4(near.xy, far.xy), vec4(near.zw, far.zw)).yxzw) + crossings(near, far).yzxw;
    vec3 share = total.xyz / vec3(max(total.w, 1.0));
    vec4 look = mix(blended(a, b, c, d, share.xy), blended(e, f, g, h, share.xy), vec4(share.z));
    vec3 world = toWorld(vec4(inGrid(((cell + share) + vec3(0.5)) / u_shape), 1.0));
    o.position = toClip(world);
    o.color = u_color;
    if (u_stops > 0.0)
    {
        vec3 _1386 = colored(look.w * u_level).xyz;
        o.color.x = _1386.x;
        o.color.y = _1386.y;
        o.color.z = _1386.z;
    }
    vec3 _1400 = rightHanded(normalize(slopeInWorld(look.xyz) + vec3(1e-12)));
    o.shape.x = _1400.x;
    o.shape.y = _1400.y;
    o.shape.z = _1400.z;
    o.toEye = rightHanded(toEye(world));
    return o;
}

#ifdef FRAGMENT
vec4 shade(Varyings i)
{
    vec3 normal = normalize(i.shape.xyz);
    vec3 facing = normalize(i.toEye);
    float rim = 1.0 - abs(dot(normal, facing));
    vec3 color = vrfLight(i.color.xyz, normal, facing) * (1.1 + ((mix(0.4, -0.55, step(1.0, u_color.w)) * rim) * rim));
    return vec4(clamp(color, vec3(0.0), vec3(1.0)), mix(i.color.w, 1.0, ((0.8 * rim) * rim) * sign(i.color.w)));
}
#endif
