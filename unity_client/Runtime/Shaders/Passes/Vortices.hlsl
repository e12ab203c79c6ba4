// Generated from shaders/ by `python -m generate`. Do not edit.
// The vortices' surface, as a quad for each facet. A vertex lies among eight cells, where the surface crosses them.
#include "../Cells.hlsl"

uniform VRF_TEXTURE u_swirl;
uniform VRF_TEXTURE u_facets;
uniform float u_facets_rows;
uniform float u_level;

float2 swirlOf(float3 cell, float x, float y, float z)
{
    return VRF_NEAREST(u_swirl, texelOf(cell + float3(x, y, z), u_shape)).xy - float2(1.0, 0.0);
}

// Over four parallel edges of a cube: the sum of the places where 0 is crossed, as shares along them and along the
// two other axes; and how many those are.
float4 crossings(float4 from, float4 to)
{
    float4 crossed = abs(step(0.0, from) - step(0.0, to));
    float4 along = abs(from) / max(abs(from - to), 1e-9);
    return float4(dot(crossed, along), crossed.y + crossed.w, crossed.z + crossed.w, dot(crossed, (float4)1.0));
}

float blended(float4 values, float2 share)
{
    float2 sides = lerp(values.xz, values.yw, share.x);
    return lerp(sides.x, sides.y, share.y);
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
    float4 near = float4(swirlOf(cell, 0.0, 0.0, 0.0), swirlOf(cell, 1.0, 0.0, 0.0));
    float4 nearUp = float4(swirlOf(cell, 0.0, 1.0, 0.0), swirlOf(cell, 1.0, 1.0, 0.0));
    float4 far = float4(swirlOf(cell, 0.0, 0.0, 1.0), swirlOf(cell, 1.0, 0.0, 1.0));
    float4 farUp = float4(swirlOf(cell, 0.0, 1.0, 1.0), swirlOf(cell, 1.0, 1.0, 1.0));
    // The cube's faces, low and high along each axis
    float4 x0 = float4(near.x, nearUp.x, far.x, farUp.x);
    float4 x1 = float4(near.z, nearUp.z, far.z, farUp.z);
    float4 y0 = float4(near.xz, far.xz);
    float4 y1 = float4(nearUp.xz, farUp.xz);
    float4 z0 = float4(near.xz, nearUp.xz);
    float4 z1 = float4(far.xz, farUp.xz);
    float4 total = crossings(x0, x1) + crossings(y0, y1).yxzw + crossings(z0, z1).yzxw;
    float3 share = total.xyz / max(total.w, 1.0);
    float3 fall = float3(blended(x0 - x1, share.yz), blended(y0 - y1, share.xz), blended(z0 - z1, share.xy));
    float spin = blended(lerp(float4(near.yw, nearUp.yw), float4(far.yw, farUp.yw), share.z), share.xy);
    float3 world = toWorld(float4(inGrid((cell + share + 0.5) / u_shape), 1.0));
    o.position = toClip(world);
    o.color = u_color;
    if (u_stops > 0.0)
        o.color.rgb = colored(spin * u_level).rgb;
    o.shape.xyz = rightHanded(normalize(slopeInWorld(fall) + 1e-12));
    o.toEye = rightHanded(toEye(world));
    return o;
}

float4 shade(Varyings i)
{
    float3 normal = normalize(i.shape.xyz);
    float3 facing = normalize(i.toEye);
    float rim = 1.0 - abs(dot(normal, facing));
    // A dark rim sets a solid core off from those behind it, and a bright one shows the edge of glass.
    float3 color = vrfLight(i.color.rgb, normal, facing) * (1.1 + lerp(0.4, -0.55, step(1.0, i.color.a)) * rim * rim);
    return float4(saturate(color), lerp(i.color.a, 1.0, 0.8 * rim * rim * sign(i.color.a)));
}
