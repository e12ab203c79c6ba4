// Generated from shaders/ by `python -m generate`. Do not edit.
// The sky, on a cube round the head. Draw it after the opaque things, and with the camera's far plane past 300 m.
#include "../Outdoors.hlsl"

uniform float3 u_head; // in the scene

// Each of `corner` is -1 or 1.
Varyings place(float3 corner)
{
    float3 position = u_head + 150.0 * corner;
    Varyings o = (Varyings)0;
    o.position = toClip(toWorld(float4(position, 1.0)));
    o.toEye = toEyeInScene(position);
    return o;
}

float4 shade(Varyings i)
{
    float3 direction = -normalize(i.toEye);
    float2 above = overhead(direction);
    float3 color = skyColor(direction, 0.8 * bumps(above).x + 0.3 * bumps(3.1 * above).x);
    float nearSun = saturate(dot(direction, u_sun));
    float halo = 0.25 * pow(nearSun + 1e-4, 40.0) + smoothstep(0.9997, 0.9999, nearSun) * (1.0 - u_zenith.w);
    return float4(saturate(color + u_sunlight * u_sunlight * halo), 1.0);
}
