// Generated from shaders/ by `python -m generate`. Do not edit.
uniform mat4 u_camera;
uniform vec3 u_eye;
uniform float u_focal;
uniform vec4 u_units;
uniform vec2 u_metres;
uniform vec3 u_corner;
uniform vec3 u_across;
uniform vec3 u_up;
uniform vec3 u_deep;
uniform float u_stops;
uniform vec2 u_range;
uniform vec4 u_color;
uniform vec2 u_table;
uniform sampler2D u_pair;
uniform sampler2D u_colormap;

struct Varyings
{
    vec4 position;
    vec4 color;
    vec4 shape;
    vec3 toEye;
};

vec3 toWorld(vec4 pointOrVector)
{
    return pointOrVector.xyz;
}

vec3 rightHanded(vec3 direction)
{
    return direction;
}

vec3 toEye(vec3 world)
{
    return u_eye - world;
}

vec4 toClip(vec3 world)
{
    return u_camera * vec4(world, 1.0);
}

float depthOf(vec3 world)
{
    return toClip(world).w;
}

float focal()
{
    return u_focal;
}

float worldScale()
{
    return length(toWorld(vec4(1.0, 0.0, 0.0, 0.0)));
}

vec4 toClipIf(bool seen, vec3 world)
{
    vec4 position = vec4(2.0, 2.0, 2.0, 1.0);
    if (seen)
    {
        position = toClip(world);
    }
    return position;
}

vec3 onGrid(vec2 uv)
{
    return (u_corner + (u_across * uv.x)) + (u_up * uv.y);
}

vec3 inGrid(vec3 at)
{
    return onGrid(at.xy) + (u_deep * at.z);
}

vec3 dropAt(vec3 start, vec3 velocity, float age, vec3 gravity, float drag, vec3 wind)
{
    return vrfDrop(u_pair, u_units, u_metres, u_corner, u_across, u_up, start, velocity, age, gravity, drag, wind);
}

Varyings placeOnGrid(vec2 uv)
{
    Varyings o = Varyings(vec4(0.0), vec4(0.0), vec4(0.0), vec3(0.0));
    o.position = toClip(toWorld(vec4(onGrid(uv), 1.0)));
    o.shape = uv.xyxy;
    return o;
}

vec2 inTable(float index)
{
    float row = floor((index + 0.5) / u_table.x);
    return (vec2(index - (row * u_table.x), row) + vec2(0.5)) / u_table;
}

vec4 colored(float value)
{
    return vrfColor(u_colormap, u_stops, value, u_range);
}

vec3 rightOf(vec3 facing)
{
    return rightHanded(normalize(cross(vec3(0.0, 1.0, 1e-04), rightHanded(facing))));
}

vec3 upOf(vec3 facing)
{
    return rightHanded(cross(rightHanded(facing), rightHanded(rightOf(facing))));
}

vec3 flattened(vec3 span, vec3 facing)
{
    return (span - (facing * dot(span, facing))) + (cross(vec3(0.0, 1.0, 1e-04), facing) * 1e-09);
}

Varyings streak(vec3 tail, vec3 head, float width, vec4 color, vec2 corner)
{
    vec3 from = toWorld(vec4(tail, 1.0));
    vec3 to = toWorld(vec4(head, 1.0));
    float size = width * worldScale();
    vec3 tip = mix(from, to, vec3(corner.x));
    vec3 facing = normalize(toEye(tip));
    vec3 along = flattened(to - from, facing);
    vec3 side = normalize(cross(facing, along));
    vec2 depths = vec2(depthOf(from), depthOf(to)) - vec2(size);
    float pixel = mix(depths.x, depths.y, corner.x) / focal();
    float radius = (0.5 * size) / pixel;
    float span = length(along) / pixel;
    vec2 reach = vec2((2.0 * corner.x) - 1.0, corner.y) * (radius + 1.0);
    vec3 shift = ((cross(side, facing) * reach.x) + (side * reach.y)) * pixel;
    Varyings o = Varyings(vec4(0.0), vec4(0.0), vec4(0.0), vec3(0.0));
    o.position = toClipIf((size > 0.0) && (min(depths.x, depths.y) > (4.0 * size)), (tip + (facing * size)) + shift);
    o.color = color;
    o.shape = vec4((corner.x * span) + reach.x, reach.y, span, radius);
    return o;
}

vec4 shadeStreak(Varyings i, float fade, float blur)
{
    float away = length(vec2(i.shape.x - clamp(i.shape.x, 0.0, i.shape.z), i.shape.y));
    float left = 1.0 - (fade * clamp((i.shape.z - i.shape.x) / (i.shape.z + (4.0 * i.shape.w)), 0.0, 1.0));
    float radius = left * i.shape.w;
    float cover = left * clamp(((radius + 0.5) - away) / (1.0 + (blur * radius)), 0.0, min(1.0, 2.0 * radius));
    return vec4(i.color.xyz, i.color.w * cover);
}
