using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Rendering;
using Vrflow.Core;

namespace Vrflow
{
    sealed class UnityTexture : ITexture
    {
        readonly List<RenderTexture> targets;

        public UnityTexture(Texture texture, List<RenderTexture> targets = null) =>
            (Texture, this.targets) = (texture, targets);

        public Texture Texture { get; set; }
        public int Width => Texture.width;
        public int Height => Texture.height;

        public static Texture Of(ITexture texture) => ((UnityTexture)texture)?.Texture;

        public void Write<T>(T[] texels) where T : unmanaged
        {
            var texture = (Texture2D)Texture;
            texture.SetPixelData(texels, 0);
            texture.Apply(false, false);
        }

        public void Dispose()
        {
            if (Texture is RenderTexture target) targets.Remove(target);
            UnityGraphics.Destroy(Texture);
        }
    }

    sealed class UnityMesh : IMesh
    {
        const int LargestPanel = 8192;
        const MeshUpdateFlags Trusted = MeshUpdateFlags.DontValidateIndices | MeshUpdateFlags.DontRecalculateBounds;

        // The shaders place most vertices, so Unity must never cull by their positions.
        static readonly Bounds Everywhere = new Bounds(Vector3.zero, new Vector3(1e4f, 1e4f, 1e4f));
        static readonly VertexAttributeDescriptor[] Layout =
        {
            new VertexAttributeDescriptor(VertexAttribute.Position, VertexAttributeFormat.Float32, 3),
            new VertexAttributeDescriptor(VertexAttribute.Normal, VertexAttributeFormat.Float32, 3),
            new VertexAttributeDescriptor(VertexAttribute.Color, VertexAttributeFormat.Float32, 4),
            new VertexAttributeDescriptor(VertexAttribute.TexCoord0, VertexAttributeFormat.Float32, 4),
        };
        static readonly VertexAttributeDescriptor[] Positions = { Layout[0] };

        public readonly Mesh Mesh = new Mesh { hideFlags = HideFlags.HideAndDontSave };

        (int Vertices, int Indices) room = (-1, -1);

        /// <summary>A scene may send a mesh with no triangles, of which Unity is then told nothing.</summary>
        public bool IsEmpty { get; private set; } = true;

        public void Write<T>(T[] vertices, int vertexCount, int[] triangles, int indexCount) where T : unmanaged
        {
            IsEmpty = indexCount == 0;
            if (IsEmpty) return;
            if (room != (vertices.Length, triangles.Length))
            {
                room = (vertices.Length, triangles.Length);
                Mesh.Clear();
                if (room.Vertices <= LargestPanel) Mesh.MarkDynamic();
                Mesh.SetVertexBufferParams(room.Vertices, typeof(T) == typeof(Vertex) ? Layout : Positions);
                Mesh.SetIndexBufferParams(room.Indices, IndexFormat.UInt32);
                Mesh.subMeshCount = 1;
            }
            Mesh.SetVertexBufferData(vertices, 0, 0, vertexCount, 0, Trusted);
            Mesh.SetIndexBufferData(triangles, 0, 0, indexCount, Trusted);
            Mesh.SetSubMesh(
                0, new SubMeshDescriptor(0, indexCount) { bounds = Everywhere, vertexCount = vertexCount }, Trusted);
            Mesh.bounds = Everywhere;
        }

        public void Dispose() => UnityGraphics.Destroy(Mesh);
    }

    sealed class UnityMaterial : IMaterial
    {
        public readonly Material Material;

        public UnityMaterial(Material material) => Material = material;

        public void Set(string name, float value) => Material.SetFloat(name, value);

        public void Set(string name, System.Numerics.Vector4 value) => Material.SetVector(name, value.ToUnity());

        public void Set(string name, ITexture texture) => Material.SetTexture(name, UnityTexture.Of(texture));

        public void Dispose() => UnityGraphics.Destroy(Material);
    }
}
