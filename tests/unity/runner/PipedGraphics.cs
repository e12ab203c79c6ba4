using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Runtime.InteropServices;
using Vrflow.Core;

/// <summary>Hands every graphics call to tests/unity/gpu.py, which runs the package's shaders in OpenGL.</summary>
sealed class PipedGraphics : IGraphics, IFont
{
    static int lastId;

    readonly List<(Thing Mesh, Thing Material, Matrix4x4 Matrix)> draws = new List<(Thing, Thing, Matrix4x4)>();
    readonly Dictionary<char, Glyph> glyphs = new Dictionary<char, Glyph>();

    public int MaxTextureSize { get; set; } = 4096;
    public bool TargetsLost { get; set; }
    public IFont Font => this;
    public ITexture Atlas { get; } = new Thing { Id = 0 };
    public int Version => 0;

    public static int IdOf(object thing) => ((Thing)thing).Id;

    public ITexture NewTexture(int width, int height, Texels format, bool smooth, bool target)
    {
        var texture = new Thing { Width = width, Height = height };
        Pipe.Send("texture", texture.Id, width, height, format, smooth, target);
        return texture;
    }

    public IMesh NewMesh() => new Thing();

    public IMaterial NewMaterial(string shader, int order) => new Thing { Shader = shader, Order = order };

    public void Copy(ITexture source, int rows, ITexture target, int y) =>
        Pipe.Send("copy", IdOf(source), rows, IdOf(target), y);

    public void Fill(ITexture target, IMaterial material) =>
        Pipe.Send("fill", IdOf(target), ((Thing)material).Shader, ((Thing)material).Values);

    public void Draw(IMesh mesh, IMaterial material, in Matrix4x4 toWorld) =>
        draws.Add(((Thing)mesh, (Thing)material, toWorld));

    public float[] Read(ITexture target) =>
        MemoryMarshal.Cast<byte, float>(Pipe.Ask("read", IdOf(target)).Binary.ToArray()).ToArray();

    public void EndPicture()
    {
        Pipe.Send("picture", draws.OrderBy(draw => draw.Material.Order)
            .Select(draw => new object[] { draw.Mesh.Id, draw.Material.Shader, draw.Material.Values,
                draw.Matrix }).ToList());
        draws.Clear();
        TargetsLost = false;
    }

    /// <summary>Every character that has been looked up, in order, which spells all that was painted.</summary>
    public readonly System.Text.StringBuilder Written = new System.Text.StringBuilder();

    public Glyph Find(char character)
    {
        Written.Append(character);
        if (glyphs.TryGetValue(character, out Glyph glyph)) return glyph;
        float[] n = Pipe.Ask("glyph", (int)character).Select(number => number.Single);
        return glyphs[character] = new Glyph
        {
            Advance = n[0], Left = n[1], Right = n[2], Bottom = n[3], Top = n[4],
            BottomLeft = new Vector2(n[5], n[7]), BottomRight = new Vector2(n[6], n[7]),
            TopLeft = new Vector2(n[5], n[8]), TopRight = new Vector2(n[6], n[8]),
        };
    }

    sealed class Thing : ITexture, IMesh, IMaterial
    {
        public readonly Dictionary<string, object> Values = new Dictionary<string, object>();
        public int Id = ++lastId, Order;
        public string Shader;

        public int Width { get; set; }
        public int Height { get; set; }

        public void Write<T>(T[] texels) where T : unmanaged => Pipe.Send("write", Id, Pipe.Raw(texels, texels.Length));

        public void Write<T>(T[] vertices, int vertexCount, int[] triangles, int indexCount) where T : unmanaged =>
            Pipe.Send("mesh", Id, Pipe.Raw(vertices, vertexCount), Pipe.Raw(triangles, indexCount),
                typeof(T) == typeof(Vertex) ? new[] { 3, 3, 4, 4 } : new[] { 3 });

        public void Set(string name, float value) => Values[name] = new[] { value };
        public void Set(string name, Vector4 value) => Values[name] = value;
        public void Set(string name, ITexture texture) => Values[name] = IdOf(texture);

        public void Dispose() => Pipe.Send("free", Id);
    }
}
