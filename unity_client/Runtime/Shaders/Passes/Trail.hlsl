// Generated from shaders/ by `python -m generate`. Do not edit.
// Sixteen points for each tracer, back along its streamline: a place, and the speed there.
#include "../Tracers.hlsl"

uniform float u_rows; // of the target

float4 compute(float2 uv)
{
    float2 which = vrfDivide(vrfIndex(uv, u_rows), 16.0);
    float4 state = stateOf(which.x);
    float steps = which.x < u_count && state.w >= 0.0 ? which.y : 0.0;
    // Smoke reaches no farther back than the tip.
    float dt = (u_smoke > 0.5 ? min(u_trail, state.w * u_life) : u_trail) / 15.0;
    float3 at = state.xyz;
    for (float done = 0.0; done < steps; done += 1.0)
        at = saturate(carried(at, -dt));
    float4 flow = flowAt(at);
    return float4(at, flow.w < 0.5 ? -1.0 : length(flow.xyz));
}
