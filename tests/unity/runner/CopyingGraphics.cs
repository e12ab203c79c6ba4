using System;
using System.Collections.Generic;
using System.Numerics;
using System.Runtime.InteropServices;
using Vrflow.Core;

/// <summary>For timing. It draws nothing, but copies every upload once, as an engine must.</summary>
sealed class CopyingGraphics : IGraphics, IFont
{
    static readonly byte[] Sink = new byte[32 << 20];

    readonly Dictionary<char, Glyph> glyphs = new Dictionary<char, Glyph>();

    public int MaxTextureSize => 4096;
    public bool TargetsLost => false;
    public IFont Font => this;
    public ITexture Atlas { get; } = new Thing();
    public int Version => 0;

    /// <summary>Calls that would cross into the engine, other than those that make things.</summary>
    public static long Calls { get; private set; }

    public ITexture NewTexture(int width, int height, Texels format, bool smooth, bool target) =>
        new Thing { Width = width, Height = height };

    public IMesh NewMesh() => new Thing();
    public IMaterial NewMaterial(string shader, int order) => new Thing();
    public void Copy(ITexture source, int rows, ITexture target, int y) => Calls++;
    public void Fill(ITexture target, IMaterial material) => Calls++;
    public void Draw(IMesh mesh, IMaterial material, in Matrix4x4 toWorld) => Calls++;
    public float[] Read(ITexture target) => throw new NotSupportedException();

    public Glyph Find(char character) => glyphs.TryGetValue(character, out Glyph glyph)
        ? glyph
        : glyphs[character] = new Glyph { Advance = 0.5f, Right = 0.5f, Top = 0.7f };

    sealed class Thing : ITexture, IMesh, IMaterial
    {
        public int Width { get; set; }
        public int Height { get; set; }

        public void Write<T>(T[] texels) where T : unmanaged => Take(texels, texels.Length);

        public void Write<T>(T[] vertices, int vertexCount, int[] triangles, int indexCount) where T : unmanaged
        {
            Take(vertices, vertexCount);
            Take(triangles, indexCount);
        }

        public void Set(string name, float value) => Calls++;
        public void Set(string name, Vector4 value) => Calls++;
        public void Set(string name, ITexture texture) => Calls++;
        public void Dispose() { }

        static unsafe void Take<T>(T[] items, int count) where T : unmanaged
        {
            Calls++;
            if (count == 0) return;
            fixed (T* start = items) Marshal.Copy((IntPtr)start, Sink, 0, count * sizeof(T));
        }
    }
}
