using System;
using System.Collections.Generic;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>
    /// Spray. The CPU keeps only where each source has been over the last `life` seconds. The shader looks up
    /// each drop's start there by its age, so the cost here does not grow with the number of drops.
    /// </summary>
    sealed class EmitterRenderer : IRenderer
    {
        const int MostDrops = 1 << 15, MostSources = 64, Generations = 16;
        static readonly Sheet StillAir = new Sheet(Vector3.Zero, Vector3.UnitX, Vector3.UnitY);

        /// <summary>What draws one source, for as long as it is listed and its drops last.</summary>
        sealed class Nozzle
        {
            public Jet Jet;
            public IMaterial Material;
            public ITexture Texture;
            public ToolShape Shape;
            public Painter Tag;
            public Source Source;
            public string Client;
            public double LastListed;
            public int Light;
        }

        readonly Stage stage;
        readonly EmitterLayer layer;
        readonly IMesh mesh;
        readonly Control tool;
        readonly List<Nozzle> nozzles = new List<Nozzle>();
        readonly int order, drops;

        public EmitterRenderer(Stage stage, EmitterLayer layer, int order)
        {
            (this.stage, this.layer, this.order, mesh) = (stage, layer, order, stage.Kit.Mesh());
            tool = stage.Scene.FindControl(layer.Tool);
            WriteDrops(mesh, drops = (int)Math.Min(layer.Rate * layer.Life, MostDrops));
        }

        public void Draw()
        {
            Client client = stage.Presenter.Client;
            double wall = stage.Scene.Wall;
            foreach (Nozzle nozzle in nozzles) nozzle.Source = null;
            if (client.State == LinkState.Live)
                foreach (Source source in layer.Sources) Assign(source);
            FieldTexture air = layer.Wind == null ? null : stage.Fields.Velocity(layer.Wind.Stream);

            foreach (Nozzle nozzle in nozzles)
            {
                if (nozzle.Source is Source source)
                {
                    string own = client.Welcome.Client;
                    nozzle.Jet.Record(wall, source, layer.OutletOf(source, own, stage.Presenter.Grip));
                    if (layer.Tool != "" && source.Client != own) DrawTool(nozzle, source);
                }
                else nozzle.Jet.Shut(wall);
                if (drops > 0 && nozzle.Jet.HasDrops(wall)) DrawDrops(nozzle, air, wall);
            }
        }

        void Assign(Source source)
        {
            Nozzle chosen = null;
            foreach (Nozzle nozzle in nozzles)
                if (nozzle.Source == null && nozzle.Client == source.Client) chosen ??= nozzle;
            foreach (Nozzle nozzle in nozzles)
                if (nozzle.Source == null && stage.Scene.Wall - nozzle.LastListed > layer.Life) chosen ??= nozzle;
            if (chosen == null && nozzles.Count == MostSources) return;
            if (chosen == null) nozzles.Add(chosen = NewNozzle());
            (chosen.Source, chosen.Client, chosen.LastListed) = (source, source.Client, stage.Scene.Wall);
        }

        Nozzle NewNozzle()
        {
            Kit kit = stage.Kit;
            IMaterial material = kit.Material("Spray", order);
            ITexture texture = kit.Texture(Jet.Texels, Jet.Slots, Texels.Float4);
            material.Set("_History", texture);
            material.Set("u_gravity", new Vector4(layer.Gravity, 0));
            material.Set("u_width", layer.Size);
            material.Set("u_growth", layer.Growth);
            material.Set("u_life", layer.Life);
            (layer.Wind?.Box.Sheet ?? StillAir).Bind(material);
            return new Nozzle { Jet = new Jet(layer), Material = material, Texture = texture };
        }

        void DrawTool(Nozzle nozzle, Source source)
        {
            nozzle.Shape ??= new ToolShape(stage.Kit);
            nozzle.Tag ??= new Painter(stage.Kit, Order.Labels);
            nozzle.Shape.Draw(tool, source.Position, source.Direction, 1);
            if (nozzle.Tag.Begin(source.Label)) nozzle.Tag.Label(Vector3.Zero, 0.1f, source.Label);
            nozzle.Tag.Draw(Matrix4x4.CreateTranslation(source.Position));
        }

        void DrawDrops(Nozzle nozzle, FieldTexture air, double wall)
        {
            IMaterial material = nozzle.Material;
            nozzle.Texture.Write(nozzle.Jet.History);
            material.Set("u_pair", air?.Texture ?? stage.Kit.Blank);
            Vector3 offset = air?.Offset ?? default, scale = air?.Scale ?? default;
            material.Set("u_units", new Vector4(offset.X, offset.Y, scale.X, scale.Y));
            material.Set("u_metres", new Vector4(air?.Size ?? Vector3.One, 0));
            float lives = (float)Wrap(wall / layer.Life, Generations), head = (float)Wrap(nozzle.Jet.Head, Jet.Slots);
            material.Set("_Cycle", new Vector4(lives, drops, head, nozzle.Jet.Held ? 1 : 0));
            stage.Lighting.Bind(material, ref nozzle.Light);
            stage.Kit.Draw(mesh, material);
        }

        /// <summary>A sprite for each, whose colour is three random numbers.</summary>
        static void WriteDrops(IMesh mesh, int count)
        {
            var random = new Random(count);
            var quads = new Quads(count);
            for (int i = 0; i < count; i++)
                quads.AddSprite(default, default, new Vector4(Next(), Next(), Next(), 0), i);
            quads.WriteTo(mesh);

            float Next() => (float)random.NextDouble();
        }

        static double Wrap(double value, int period) => value - period * Math.Floor(value / period);
    }
}
