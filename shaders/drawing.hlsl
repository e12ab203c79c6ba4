// What the passes that draw share. Each has `place`, which gives a vertex, and `shade`, which gives a pixel's sRGB
// colour, not premultiplied. A client's binding fetches their arguments and carries the Varyings between them.
struct Varyings
{
    float4 position;
    float4 color;
    float4 shape;
    float3 toEye;
};

// An engine with its own camera, or whose world is not the scene's, defines this and the six functions.
#ifndef VRF_CAMERA
uniform row_major float4x4 u_camera; // which, on the right of `mul`, is GLSL's own order
uniform float3 u_eye;
uniform float u_focal;

float3 toWorld(float4 pointOrVector) { return pointOrVector.xyz; }
float3 rightHanded(float3 direction) { return direction; }
float3 toEye(float3 world) { return u_eye - world; }
float4 toClip(float3 world) { return mul(float4(world, 1.0), u_camera); }
float depthOf(float3 world) { return toClip(world).w; }
float focal() { return u_focal; } // pixels across a metre that is a metre away
#endif

// A pair of fields, and where its grid lies in the scene.
uniform VRF_TEXTURE u_pair;
uniform float4 u_units;
uniform float2 u_metres;
uniform float3 u_corner;
uniform float3 u_across;
uniform float3 u_up;
uniform float3 u_deep; // 0 for a plane

uniform VRF_TEXTURE u_colormap;
uniform float u_stops; // 0 with no values to show
uniform float2 u_range;
uniform float4 u_color;
uniform float2 u_table; // items in a row of a texture, and its rows

float worldScale()
{
    return length(toWorld(float4(1.0, 0.0, 0.0, 0.0)));
}

float4 toClipIf(bool seen, float3 world)
{
    float4 position = float4(2.0, 2.0, 2.0, 1.0);
    if (seen)
        position = toClip(world);
    return position;
}

float3 onGrid(float2 uv)
{
    return u_corner + uv.x * u_across + uv.y * u_up;
}

float3 inGrid(float3 at)
{
    return onGrid(at.xy) + at.z * u_deep;
}

// vrfDrop, in the air of the grid.
float3 dropAt(float3 start, float3 velocity, float age, float3 gravity, float drag, float3 wind)
{
    return vrfDrop(u_pair, u_units, u_metres, u_corner, u_across, u_up, start, velocity, age, gravity, drag, wind);
}

// A vertex of the grid's rectangle, with its uv as `shape.xy`.
Varyings placeOnGrid(float2 uv)
{
    Varyings o = (Varyings)0;
    o.position = toClip(toWorld(float4(onGrid(uv), 1.0)));
    o.shape = uv.xyxy;
    return o;
}

float2 inTable(float index)
{
    float row = floor((index + 0.5) / u_table.x);
    return (float2(index - row * u_table.x, row) + 0.5) / u_table;
}

float4 colored(float value)
{
    return vrfColor(u_colormap, u_stops, value, u_range);
}

// Across the view, and level, so that nothing turns when the head tilts.
float3 rightOf(float3 facing)
{
    return rightHanded(normalize(cross(float3(0.0, 1.0, 1e-4), rightHanded(facing))));
}

float3 upOf(float3 facing)
{
    return rightHanded(cross(rightHanded(facing), rightHanded(rightOf(facing))));
}

// The part of a vector that lies across the view. It is never 0, so that a dot too has a direction.
float3 flattened(float3 span, float3 facing)
{
    return span - facing * dot(span, facing) + 1e-9 * cross(float3(0.0, 1.0, 1e-4), facing);
}

// A streak is a line of the scene, `width` wide, that faces the eye. It is drawn its own width nearer, so that a
// surface that it lies on does not cut it.
#ifdef VRF_COMETS
// A comet is a soft ellipse in one triangle, which is half the vertices of a capsule. The ellipse is the unit circle
// of `corner`.
Varyings streak(float3 tail, float3 head, float width, float4 color, float2 corner)
{
    float3 from = toWorld(float4(tail, 1.0));
    float3 to = toWorld(float4(head, 1.0));
    float size = width * worldScale();
    float away = length(toEye(to));
    float3 facing = toEye(to) / away;
    float3 along = flattened(to - from, facing);
    float3 side = normalize(cross(facing, along));
    // One thinner than a pixel would flicker, so it is drawn wider and fainter.
    float radius = max(0.6 * size, 1.1 * away / focal());
    float alpha = color.a * 0.6 * size / radius * smoothstep(4.0, 16.0, away / max(size, 1e-9));
    float3 shift = corner.y * radius * side + corner.x * (0.5 * length(along) + radius) * cross(side, facing);
    Varyings o = (Varyings)0;
    o.position = toClipIf(alpha > 0.002, 0.5 * (from + to) + size * facing + shift);
    o.color = float4(color.rgb, alpha);
    o.shape = corner.xyxy;
    return o;
}

float4 shadeStreak(Varyings i, float fade, float blur)
{
    float cover = (1.0 - smoothstep(0.1, 1.0, dot(i.shape.xy, i.shape.xy))) * (0.7 + 0.3 * i.shape.x);
    return float4(i.color.rgb, i.color.a * cover);
}
#else
// A capsule has round ends, in a quad whose `corner` is 0 or 1 along and -1 or 1 across.
// Its shape is in pixels: the place along and across, its length and its radius.
Varyings streak(float3 tail, float3 head, float width, float4 color, float2 corner)
{
    float3 from = toWorld(float4(tail, 1.0));
    float3 to = toWorld(float4(head, 1.0));
    float size = width * worldScale();
    float3 tip = lerp(from, to, corner.x);
    float3 facing = normalize(toEye(tip));
    float3 along = flattened(to - from, facing);
    float3 side = normalize(cross(facing, along));
    float2 depths = float2(depthOf(from), depthOf(to)) - size;
    float pixel = lerp(depths.x, depths.y, corner.x) / focal();
    float radius = 0.5 * size / pixel;
    float span = length(along) / pixel;
    float2 reach = float2(2.0 * corner.x - 1.0, corner.y) * (radius + 1.0);
    float3 shift = pixel * (reach.x * cross(side, facing) + reach.y * side);
    Varyings o = (Varyings)0;
    o.position = toClipIf(size > 0.0 && min(depths.x, depths.y) > 4.0 * size, tip + size * facing + shift);
    o.color = color;
    o.shape = float4(corner.x * span + reach.x, reach.y, span, radius);
    return o;
}

// Its tail narrows and fades by `fade`, and `blur` softens its edge.
float4 shadeStreak(Varyings i, float fade, float blur)
{
    float away = length(float2(i.shape.x - clamp(i.shape.x, 0.0, i.shape.z), i.shape.y));
    float left = 1.0 - fade * saturate((i.shape.z - i.shape.x) / (i.shape.z + 4.0 * i.shape.w));
    float radius = left * i.shape.w;
    float cover = left * clamp((radius + 0.5 - away) / (1.0 + blur * radius), 0.0, min(1.0, 2.0 * radius));
    return float4(i.color.rgb, i.color.a * cover);
}
#endif
