// The vortices' surface, as a quad for each facet. A vertex lies among eight cells, where the surface crosses them.
#include "../cells.hlsl"

uniform VRF_TEXTURE u_swirl;
uniform VRF_TEXTURE u_facets;
uniform float u_facets_rows;
uniform float u_level;

float4 swirlOf(float3 cell, float x, float y, float z)
{
    return VRF_NEAREST(u_swirl, texelOf(cell + float3(x, y, z), u_shape)) - float4(1.0, 0.0, 0.0, 0.0);
}

// A cell's direction of fall, and its vorticity.
float4 lookOf(float4 texel)
{
    float z = 1.0 - abs(texel.z) - abs(texel.w);
    return float4(normalize(float3(texel.zw + min(z, 0.0) * (2.0 * step(0.0, texel.zw) - 1.0), z)), texel.y);
}

float4 blended(float4 a, float4 b, float4 c, float4 d, float2 share)
{
    return lerp(lerp(lookOf(a), lookOf(b), share.x), lerp(lookOf(c), lookOf(d), share.x), share.y);
}

// Over four parallel edges of a cube: the sum of the places where 0 is crossed, as shares along them and along the
// two other axes; and how many those are.
float4 crossings(float4 from, float4 to)
{
    float4 crossed = abs(step(0.0, from) - step(0.0, to));
    float4 along = abs(from) / max(abs(from - to), 1e-9);
    return float4(dot(crossed, along), crossed.y + crossed.w, crossed.z + crossed.w, dot(crossed, (float4)1.0));
}

// A direction in which a value rises, from its rise per cell.
float3 slopeInWorld(float3 rise)
{
    float3 steep = rise * u_shape / float3(dot(u_across, u_across), dot(u_up, u_up), dot(u_deep, u_deep));
    return toWorld(float4(steep.x * u_across + steep.y * u_up + steep.z * u_deep, 0.0));
}

// `corner` is 0 or 1 along the quad, and -1 or 1 across it.
Varyings place(float index, float2 corner)
{
    Varyings o = (Varyings)0;
    o.position = toClipIf(false, o.toEye);
    float4 facet = vrfItem(u_facets, u_facets_rows, index);
    if (facet.w < 0.5)
        return o;
    float3 back = float3(0.0, corner.x, 0.5 + 0.5 * corner.y);
    float3 cell = facet.xyz - (facet.w < 1.5 ? back : facet.w < 2.5 ? back.zxy : back.yzx);
    float4 a = swirlOf(cell, 0.0, 0.0, 0.0);
    float4 b = swirlOf(cell, 1.0, 0.0, 0.0);
    float4 c = swirlOf(cell, 0.0, 1.0, 0.0);
    float4 d = swirlOf(cell, 1.0, 1.0, 0.0);
    float4 e = swirlOf(cell, 0.0, 0.0, 1.0);
    float4 f = swirlOf(cell, 1.0, 0.0, 1.0);
    float4 g = swirlOf(cell, 0.0, 1.0, 1.0);
    float4 h = swirlOf(cell, 1.0, 1.0, 1.0);
    float4 near = float4(a.x, b.x, c.x, d.x);
    float4 far = float4(e.x, f.x, g.x, h.x);
    float4 total = crossings(float4(near.xz, far.xz), float4(near.yw, far.yw))
        + crossings(float4(near.xy, far.xy), float4(near.zw, far.zw)).yxzw + crossings(near, far).yzxw;
    float3 share = total.xyz / max(total.w, 1.0);
    float4 look = lerp(blended(a, b, c, d, share.xy), blended(e, f, g, h, share.xy), share.z);
    float3 world = toWorld(float4(inGrid((cell + share + 0.5) / u_shape), 1.0));
    o.position = toClip(world);
    o.color = u_color;
    if (u_stops > 0.0)
        o.color.rgb = colored(look.w * u_level).rgb;
    o.shape.xyz = rightHanded(normalize(slopeInWorld(look.xyz) + 1e-12));
    o.toEye = rightHanded(toEye(world));
    return o;
}

float4 shade(Varyings i)
{
    float3 normal = normalize(i.shape.xyz);
    float3 facing = normalize(i.toEye);
    float rim = 1.0 - abs(dot(normal, facing));
    // A dark rim sets a solid core off from those behind it, and a bright one shows the edge of glass.
    float3 color = vrfLight(i.color.rgb, normal, facing) * (1.1 + lerp(0.4, -0.55, step(1.0, u_color.a)) * rim * rim);
    return float4(saturate(color), lerp(i.color.a, 1.0, 0.8 * rim * rim * sign(i.color.a)));
}
