// A ribbon that faces the eye for each tracer, through the points of `trail`.
#include "../tracers.hlsl"

uniform VRF_TEXTURE u_points;
uniform float u_points_rows;
uniform float u_width;

float4 pointOf(float tracer, float back)
{
    return vrfItem(u_points, u_points_rows, 16.0 * tracer + clamp(back, 0.0, 15.0));
}

float3 inWorld(float4 at)
{
    return toWorld(float4(inGrid(at.xyz), 1.0));
}

// Each has 15 quads, whose `corner` is 0 or 1 along and -1 or 1 across. Neighbours may share their vertices.
Varyings place(float index, float2 corner)
{
    float2 which = vrfDivide(index, 15.0);
    float back = which.y + corner.x;
    float4 here = pointOf(which.x, back);
    float3 world = inWorld(here);
    float away = length(toEye(world));
    float3 facing = toEye(world) / away;
    float3 along = inWorld(pointOf(which.x, back + 1.0)) - inWorld(pointOf(which.x, back - 1.0));
    float left = 1.0 - back / 15.0;
    float size = u_width * worldScale();
    float wanted = size * (0.25 + 0.35 * left);
    // One thinner than a pixel would flicker, so it is drawn wider and fainter. One at the eye would fill the view.
    float radius = max(wanted, 0.9 * away / focal());
    float presence = presenceAt(stateOf(which.x).w);
    Varyings o = (Varyings)0;
    o.color = u_color;
    if (u_stops > 0.0)
        o.color = colored(abs(here.w)) * float4(1.0, 1.0, 1.0, u_color.a);
    o.color.a *= presence * step(0.0, here.w) * left * min(back, 1.0) * wanted / radius;
    o.color.a *= smoothstep(10.0, 40.0, away / max(size, 1e-9));
    float3 side = normalize(cross(facing, flattened(along, facing)));
    o.position = toClipIf(presence > 0.0, world + size * facing + corner.y * radius * side);
    o.shape = corner.yyyy;
    return o;
}

float4 shade(Varyings i)
{
    return float4(i.color.rgb, saturate(1.5 * i.color.a * (1.0 - i.shape.x * i.shape.x)));
}
