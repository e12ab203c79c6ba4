// Generated from shaders/ by `python -m generate`. Do not edit.
// Snow and rain, as streaks in a box of 12 m that wraps round the head. Draw `6000 * min(snow + rain, 1)` of them.
#include "../Outdoors.hlsl"

uniform float3 u_head; // in the scene
uniform float2 u_amounts; // of snow and of rain
uniform float3 u_wind;
uniform float3 u_drift; // the wind summed over wall time, which may wrap at 12 m

Varyings place(float index, float2 corner)
{
    float row = floor(index / 97.0);
    float4 random = scrambled(index - 97.0 * row + float4(0.0, 101.0, 211.0, 331.0), row + float4(0.0, 83.0, 173.0, 269.0));
    float snow = step(frac(0.618034 * index) * (u_amounts.x + u_amounts.y), u_amounts.x);
    // In the 120 s after which u_seconds wraps, each falls a whole number of boxes and sways a whole number of times.
    float speed = lerp(3.5, 0.9, snow) + 0.1 * floor(5.0 * random.w);
    float3 sway = 0.09 * snow * sin(6.2831853 * (u_seconds * float3(0.35, 0.5, 0.425) + 9.0 * random.yzx));
    float3 moved = u_drift + sway - float3(0.0, speed * u_seconds, 0.0);
    float3 offset = 12.0 * (frac(random.xyz + (moved - u_head) / 12.0) - 0.5);
    float3 head = u_head + offset;
    float3 tail = head - lerp(0.035, 0.014, snow) * (u_wind - float3(0.0, speed, 0.0));
    float opacity = lerp(0.55, 0.95, snow) * saturate(6.0 - length(offset));
    float width = lerp(0.004, 0.007 + 0.009 * random.w, snow) * step(0.0, head.y);
    return streak(tail, head, width, float4(litInAir(float3(0.97, 0.98, 1.0), head), opacity), corner);
}

float4 shade(Varyings i)
{
    return shadeStreak(i, 0.3, 0.7);
}
