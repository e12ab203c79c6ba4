// A short straight streak for each tracer.
#include "../tracers.hlsl"

uniform float u_width;

Varyings place(float index, float2 corner)
{
    float4 state = stateOf(index);
    float4 color = u_color;
    if (u_stops > 0.0)
        color = colored(length(flowAt(state.xyz).xyz)) * float4(1.0, 1.0, 1.0, u_color.a);
    color.a *= presenceAt(state.w) / (1.0 + u_smoke * (1.5 + 5.0 * max(state.w, 0.0)));
#ifdef VRF_COMETS
    float seconds = 0.03 * u_life * (1.0 - 0.8 * u_smoke);
#else
    float seconds = 0.05 * u_life * (1.0 - 0.9 * u_smoke);
#endif
    float width = step(0.0, state.w) * u_width * (1.0 + 2.0 * u_smoke * state.w);
    return streak(inGrid(saturate(carried(state.xyz, -seconds))), inGrid(state.xyz), width, color, corner);
}

float4 shade(Varyings i)
{
    return shadeStreak(i, 1.0 - u_smoke, 0.5 + 0.5 * u_smoke);
}
