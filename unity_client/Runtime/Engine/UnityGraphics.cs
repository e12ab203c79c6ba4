using System;
using System.Collections.Generic;
using UnityEngine;
using Vrflow.Core;
using Object = UnityEngine.Object;

namespace Vrflow
{
    /// <summary>The core's graphics calls, in Unity's terms.</summary>
    sealed class UnityGraphics : IGraphics, IDisposable
    {
        /// <summary>Their folder under Resources.</summary>
        public const string Shaders = "Vrflow";

        // After the sky, and with no need for the depth-only pass that URP may ask of opaque things.
        const int FirstQueue = 2520;

        readonly List<RenderTexture> targets = new List<RenderTexture>();
        readonly UnityFont font = new UnityFont();

        /// <summary>The Unity layer to draw in.</summary>
        public int Layer { get; set; }

        public int MaxTextureSize => SystemInfo.maxTextureSize;

        public IFont Font => font;

        public bool TargetsLost
        {
            get
            {
                foreach (RenderTexture target in targets)
                    if (target == null || !target.IsCreated()) return true;
                return false;
            }
        }

        public static void Destroy(Object thing)
        {
            if (Application.isPlaying) Object.Destroy(thing);
            else Object.DestroyImmediate(thing);
        }

        /// <summary>Graphics.Blit leaves its target active, which other scripts do not expect.</summary>
        public static void Blit(Texture source, RenderTexture target, Material material)
        {
            RenderTexture active = RenderTexture.active;
            if (material == null) Graphics.Blit(source, target);
            else Graphics.Blit(source, target, material, 0);
            RenderTexture.active = active;
        }

        public ITexture NewTexture(int width, int height, Texels format, bool smooth, bool target)
        {
            Texture texture;
            if (target)
            {
                RenderTextureFormat kind = format == Texels.Float4
                    ? RenderTextureFormat.ARGBFloat
                    : RenderTextureFormat.ARGBHalf;
                if (!SystemInfo.SupportsRenderTextureFormat(kind))
                    throw new NotSupportedException($"This device cannot render to {kind} textures.");
                texture = new RenderTexture(width, height, 0, kind, RenderTextureReadWrite.Linear);
            }
            else texture = new Texture2D(width, height, FormatOf(format), false, true);
            texture.hideFlags = HideFlags.HideAndDontSave;
            texture.wrapMode = TextureWrapMode.Clamp;
            texture.filterMode = smooth ? FilterMode.Bilinear : FilterMode.Point;
            texture.anisoLevel = 0;
            if (texture is RenderTexture created)
            {
                if (!created.Create())
                {
                    Destroy(created);
                    throw new NotSupportedException(
                        $"This device could not make a render texture of {width} x {height}.");
                }
                targets.Add(created);
            }
            return new UnityTexture(texture, targets);
        }

        public IMesh NewMesh() => new UnityMesh();

        public IMaterial NewMaterial(string shader, int order) => new UnityMaterial(
            new Material(Resources.Load<Shader>($"{Shaders}/{shader}"))
            {
                hideFlags = HideFlags.HideAndDontSave, renderQueue = FirstQueue + order,
            });

        public void Copy(ITexture source, int rows, ITexture target, int y) => Graphics.CopyTexture(
            UnityTexture.Of(source), 0, 0, 0, 0, source.Width, rows, UnityTexture.Of(target), 0, 0, 0, y);

        public void Fill(ITexture target, IMaterial material) =>
            Blit(null, (RenderTexture)UnityTexture.Of(target), ((UnityMaterial)material).Material);

        public void Draw(IMesh mesh, IMaterial material, in System.Numerics.Matrix4x4 toWorld)
        {
            if (((UnityMesh)mesh).IsEmpty) return;
            var how = new RenderParams(((UnityMaterial)material).Material) { layer = Layer };
            Graphics.RenderMesh(how, ((UnityMesh)mesh).Mesh, 0, toWorld.ToUnity());
        }

        public float[] Read(ITexture target)
        {
            var copy = new Texture2D(target.Width, target.Height, TextureFormat.RGBAHalf, false, true);
            RenderTexture active = RenderTexture.active;
            RenderTexture.active = (RenderTexture)UnityTexture.Of(target);
            copy.ReadPixels(new Rect(0, 0, target.Width, target.Height), 0, 0, false);
            RenderTexture.active = active;
            Color[] colors = copy.GetPixels();
            Destroy(copy);
            var values = new float[4 * colors.Length];
            for (int i = 0; i < values.Length; i++) values[i] = colors[i / 4][i % 4];
            return values;
        }

        public void Dispose() => font.Dispose();

        static TextureFormat FormatOf(Texels format) => format switch
        {
            Texels.Byte => TextureFormat.R8,
            Texels.Byte4 => TextureFormat.RGBA32,
            Texels.Half => TextureFormat.RHalf,
            Texels.Half4 => TextureFormat.RGBAHalf,
            Texels.Float => TextureFormat.RFloat,
            _ => TextureFormat.RGBAFloat,
        };
    }
}
