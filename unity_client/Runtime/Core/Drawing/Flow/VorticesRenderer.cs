using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>
    /// The surface round a volume's vortices. The GPU lists its facets, and a quad is drawn for each.
    /// </summary>
    sealed class VorticesRenderer : IRenderer
    {
        // Count.hlsl and Scan.hlsl count on this.
        const int Run = 16;

        readonly Stage stage;
        readonly VorticesLayer layer;
        readonly IMesh mesh;
        readonly IMaterial measure, soften, count, scan, find, material;
        readonly ITexture rough, swirl;
        readonly TexelTable facets;
        TexelTable runs, spare;
        int listed;

        public VorticesRenderer(Stage stage, VorticesLayer layer, int order)
        {
            Kit kit = stage.Kit;
            (this.stage, this.layer, mesh) = (stage, layer, kit.Mesh());
            (measure, soften, count) = (kit.Material("Swirl"), kit.Material("Soften"), kit.Material("Count"));
            (scan, find) = (kit.Material("Scan"), kit.Material("Find"));
            bool opaque = layer.Color.W == 1;
            material = kit.Material("Vortices", opaque ? Order.Solids : order);
            Strips.Write(mesh, layer.Facets);

            var mosaic = new Mosaic(layer.Wind.Stream.Cells);
            long length = (mosaic.Cells.Count + Run - 1) / Run;
            rough = kit.Texture(mosaic.Width, mosaic.Height, Texels.Half4, target: true);
            swirl = kit.Texture(mosaic.Width, mosaic.Height, Texels.Half4, target: true);
            runs = new TexelTable(kit, length, Texels.Float4, target: true);
            spare = new TexelTable(kit, length, Texels.Float4, target: true);
            facets = new TexelTable(kit, layer.Facets, Texels.Float4, target: true);

            measure.Set("u_level", layer.Level);
            measure.Set("u_axis", new Vector4(Vectors.Unit(layer.Axis), 0));
            mosaic.Bind(soften);
            soften.Set("u_swirl", rough);
            mosaic.Bind(count);
            count.Set("u_swirl", swirl);
            count.Set("u_rows", runs.Rows);
            mosaic.Bind(find);
            find.Set("u_count", layer.Facets);
            find.Set("u_rows", facets.Rows);
            mosaic.Bind(material);
            layer.Wind.Bind(material);
            facets.Bind(material, "u_facets", "u_facets_rows");
            kit.SetScale(material, layer.Scale);
            material.Set("u_swirl", swirl);
            material.Set("u_level", layer.Level);
            material.Set("u_color", layer.Color);
            material.Set("_ZWrite", opaque ? 1 : 0);
        }

        public void Draw()
        {
            FieldTexture velocity = stage.Fields.Velocity(layer.Wind.Stream);
            if (velocity == null) return;
            if (listed != velocity.Version) ListFacets(velocity);
            listed = velocity.Version;
            stage.Kit.Draw(mesh, material);
        }

        void ListFacets(FieldTexture velocity)
        {
            velocity.Bind(measure);
            stage.Kit.Graphics.Fill(rough, measure);
            stage.Kit.Graphics.Fill(swirl, soften);
            runs.Fill(count);
            for (int stride = 1; stride < TexelTable.Width * runs.Rows; stride *= Run)
            {
                runs.Bind(scan, "u_runs", "u_runs_rows");
                scan.Set("u_stride", stride);
                (runs, spare) = (spare, runs);
                runs.Fill(scan);
            }
            runs.Bind(find, "u_runs", "u_runs_rows");
            facets.Fill(find);
        }
    }
}
