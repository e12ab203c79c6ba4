// Generated from shaders/ by `python -m generate`. Do not edit.
// A tracer's state is its place, and its age as a share of its life. While it is not drawn, that is less by 2.
#include "Field.hlsl"

uniform VRF_TEXTURE u_states;
uniform float u_states_rows;
uniform float u_count;
uniform float u_life; // scene seconds
uniform float u_trail; // scene seconds
uniform float u_smoke; // 1 for smoke

float4 stateOf(float tracer)
{
    return vrfItem(u_states, u_states_rows, tracer);
}

// It fades in and out, except that smoke is there at once.
float presenceAt(float age)
{
    return step(0.0, age) * saturate(8.0 * min(age + u_smoke, 1.0 - age));
}
