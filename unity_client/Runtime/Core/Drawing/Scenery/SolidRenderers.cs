using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>A layer's columns as they were decoded, for a vertex shader to look up.</summary>
    sealed class ColumnTexture
    {
        ITexture texture;
        int version;

        public void Bind(Kit kit, IMaterial material, Mailbox<Columns> data)
        {
            Columns columns = data.Current;
            int rows = (columns?.Values.Length ?? 0) / Columns.RowLength;
            if (columns != null && version != data.Version)
                kit.Fit(ref texture, Columns.RowLength, rows, Texels.Float).Write(columns.Values);
            version = data.Version;
            material.Set("_Columns", texture ?? kit.Blank);
            material.Set("u_table", new Vector4(Columns.RowLength, Math.Max(rows, 1), 0, 0));
            material.Set("_Items", new Vector4(columns?.Count ?? 0, columns?.Start("value") ?? -1, 0, 0));
        }
    }

    sealed class MeshRenderer : IRenderer
    {
        readonly Kit kit;
        readonly MeshLayer layer;
        readonly IMesh mesh;
        readonly IMaterial material;
        readonly ColumnTexture values = new ColumnTexture();

        public MeshRenderer(Stage stage, MeshLayer layer, int order)
        {
            (kit, this.layer, mesh) = (stage.Kit, layer, stage.Kit.Mesh());
            material = kit.Material("Mesh", layer.Color.W < 1 ? order : Order.Solids);
            Write(mesh, layer.Surface);
        }

        public void Draw()
        {
            values.Bind(kit, material, layer.Data);
            kit.SetScale(material, layer.ShownScale);
            material.Set("u_color", layer.Color);
            kit.Draw(mesh, material);
        }

        public static void Write(IMesh mesh, Surface surface, Vector2[] seams = null)
        {
            var vertices = new Vertex[surface.Points.Length];
            for (int i = 0; i < vertices.Length; i++)
                (vertices[i].Position, vertices[i].Normal, vertices[i].Uv.Z) =
                    (surface.Points[i], surface.Normals[i], i);
            for (int i = 0; i < seams?.Length; i++) (vertices[i].Uv.X, vertices[i].Uv.Y) = (seams[i].X, seams[i].Y);
            mesh.Write(vertices, vertices.Length, surface.Triangles, surface.Triangles.Length);
        }
    }

    sealed class ParticlesRenderer : IRenderer
    {
        const double LongestCoast = 0.25;

        readonly Stage stage;
        readonly ParticlesLayer layer;
        readonly IMesh mesh;
        readonly IMaterial material;
        readonly ColumnTexture table = new ColumnTexture();
        int capacity;

        public ParticlesRenderer(Stage stage, ParticlesLayer layer, int order) =>
            (this.stage, this.layer, mesh, material) =
                (stage, layer, stage.Kit.Mesh(), stage.Kit.Material("Particles", order));

        public void Draw()
        {
            Columns columns = layer.Data.Current;
            if (columns == null || columns.Count == 0) return;
            if (columns.Count > capacity)
                Strips.Write(mesh, capacity = Math.Max(Math.Max(columns.Count, 2 * capacity), Columns.RowLength));
            float coast = (float)Math.Clamp(stage.Scene.Wall - columns.Wall, 0, LongestCoast);
            table.Bind(stage.Kit, material, layer.Data);
            stage.Kit.SetScale(material, layer.ShownScale);
            material.Set("_Place",
                new Vector4(columns.Start("x"), columns.Start("y"), columns.Start("z"), columns.Start("size")));
            material.Set("_Motion", new Vector4(columns.Start("vx"), columns.Start("vy"), columns.Start("vz"), 0));
            material.Set("u_elapsed", coast);
            material.Set("_Size", layer.Size);
            material.Set("u_color", layer.Color);
            stage.Kit.Draw(mesh, material);
        }
    }
}
