using System;

namespace Vrflow.Core
{
    /// <summary>A streak for each tracer or, where they have a trail, a ribbon.</summary>
    sealed class TracersRenderer : IRenderer
    {
        // Trail.hlsl and Ribbons.hlsl count on the first.
        const int Points = 16, MostRibbons = 1 << 15;

        readonly Stage stage;
        readonly TracersLayer layer;
        readonly Tracers tracers;
        readonly IMesh mesh;
        readonly IMaterial material, trail;
        readonly TexelTable points;

        public TracersRenderer(Stage stage, TracersLayer layer, int order)
        {
            Kit kit = stage.Kit;
            bool ribbons = layer.Trail > 0;
            (this.stage, this.layer, mesh) = (stage, layer, kit.Mesh());
            tracers = new Tracers(kit, layer, ribbons ? Math.Min(layer.Count, MostRibbons) : layer.Count);
            material = ribbons ? kit.Material("Ribbons", order) : kit.Material("Streaks", order);
            tracers.Describe(material);
            layer.Wind.Bind(material);
            kit.SetScale(material, layer.Scale);
            material.Set("u_width", layer.Size);
            material.Set("u_color", layer.Color);
            Strips.Write(mesh, tracers.Count, ribbons ? Points - 1 : 1);
            if (!ribbons) return;
            trail = kit.Material("Trail");
            points = new TexelTable(kit, Points * tracers.Count, Texels.Float4, target: true);
            tracers.Describe(trail);
            trail.Set("u_rows", points.Rows);
            points.Bind(material, "u_points", "u_points_rows");
        }

        public void Draw()
        {
            FieldTexture velocity = stage.Fields.Velocity(layer.Wind.Stream);
            if (velocity == null || !tracers.Advance(velocity, stage.Presenter.Grip)) return;
            if (trail != null)
            {
                velocity.Bind(trail);
                tracers.Bind(trail);
                points.Fill(trail);
            }
            else velocity.Bind(material);
            tracers.Bind(material);
            stage.Kit.Draw(mesh, material);
        }
    }
}
