// Generated from shaders/ by `python -m generate`. Do not edit.
// Drops, each placed from its launch and its age alone.
#include "../Outdoors.hlsl"

uniform float3 u_gravity;
uniform float u_width;
uniform float u_growth;

// A ring of launches, of five texels each: start and birth; axis and reach; two random numbers, half-angle and speed;
// wind and drag; colour.
uniform VRF_TEXTURE u_drops;
uniform float u_first;
uniform float u_time;
uniform float u_life;

float3 flown(float3 start, float3 velocity, float age, float4 air)
{
    return dropAt(start, velocity, age, u_gravity, air.w, air.xyz);
}

// A soft disc that faces the eye. Its shape is the place in the unit circle, and where its noise starts, which
// is below -10 as no streak's is.
Varyings puff(float3 middle, float width, float4 color, float2 corner, float2 random)
{
    float2 at = corner;
#ifndef VRF_COMETS
    at.x = 2.0 * at.x - 1.0;
#endif
    float3 centre = toWorld(float4(middle, 1.0));
    float radius = 0.5 * width * worldScale();
    float away = length(toEye(centre));
    float3 facing = toEye(centre) / away;
    // One at the eye would fill the view.
    float alpha = color.a * smoothstep(2.0 * radius, 5.0 * radius + 1e-6, away);
    float3 shift = radius * (0.7 * facing + at.x * rightOf(facing) + at.y * upOf(facing));
    Varyings o = (Varyings)0;
    o.position = toClipIf(alpha * width > 0.0, centre + shift);
    o.color = float4(color.rgb, alpha);
    o.shape = float4(at, -20.0 - 50.0 * random);
    return o;
}

// For a client that keeps its launches some other way. `air` is the whole wind of the source, and its drag.
Varyings placeDrop(float3 start, float age, float4 axis, float4 cone, float4 air, float4 color, float2 corner)
{
    float3 velocity = cone.w * vrfCone(axis.xyz, cone.z, cone.xy);
    float3 head = flown(start, velocity, age, air);
    float width = distance(head, start) < axis.w ? u_width + u_growth * age : 0.0;
    float random = frac(97.0 * cone.y);
    float3 tint = litInAir(lerp(color.rgb, (float3)1.0, 0.7 * frac(31.0 * cone.x)), head);
    Varyings o;
    float left = saturate(1.0 - age / u_life);
    if (u_growth > 0.0)
    {
        o = puff(head, width, float4(tint, color.a * left * left * saturate(8.0 * (1.0 - left))), corner, cone.xy);
    }
    else if (random < 0.02)
    {
        // One drop in fifty stands for the mist among them.
        float3 pale = litInAir(lerp(color.rgb, (float3)1.0, 0.7), head);
        o = puff(head, width * (2.0 + 160.0 * age), float4(pale, 0.3 * color.a * left * left), corner, cone.xy);
    }
    else
    {
#ifdef VRF_COMETS
        float3 tail = lerp(head, start, 0.018 / max(age, 0.018));
        float opacity = lerp(0.12, 0.9, random * random);
        width *= min(0.3 + 10.0 * age, 1.0);
#else
        float3 tail = flown(start, velocity, max(age - 0.008, 0.0), air);
        float opacity = lerp(0.35, 1.0, random);
#endif
        o = streak(tail, head, width, float4(tint, color.a * opacity), corner);
    }
    return o;
}

float4 ofLaunch(float2 middle, float texels)
{
    return VRF_NEAREST(u_drops, middle + float2(texels / (5.0 * u_table.x), 0.0));
}

Varyings place(float index, float2 corner)
{
    float capacity = u_table.x * u_table.y;
    float2 middle = inTable(u_first + index - (u_first + index < capacity ? 0.0 : capacity));
    float4 start = ofLaunch(middle, -2.0);
    float4 axis = ofLaunch(middle, -1.0);
    float age = max(u_time - start.w, 0.0);
    axis.w = age < u_life ? axis.w : 0.0;
    return placeDrop(start.xyz, age, axis, ofLaunch(middle, 0.0), ofLaunch(middle, 1.0), ofLaunch(middle, 2.0), corner);
}

float4 shade(Varyings i)
{
    float4 color = shadeStreak(i, 0.5, 0.7);
    if (i.shape.z < -10.0)
    {
        float cover = saturate(1.0 - dot(i.shape.xy, i.shape.xy));
        color = float4(i.color.rgb, i.color.a * cover * cover * (1.0 + 1.4 * bumps(1.7 * i.shape.xy + i.shape.zw).x));
    }
    return color;
}
