using System;
using System.Numerics;

namespace Vrflow.Core
{
    sealed class TracersRenderer : IRenderer
    {
        const int RowLength = 256, StepsInALife = 100, MostSteps = 4;
        const float Trail = 0.035f, SmokeWidth = 1.5f;

        readonly Stage stage;
        readonly TracersLayer layer;
        readonly IMesh mesh;
        readonly IMaterial trace, material;
        readonly ITexture seeds;
        readonly Random random = new Random(0);
        ITexture states, spare;
        double last = double.NaN;

        public TracersRenderer(Stage stage, TracersLayer layer, int order)
        {
            Kit kit = stage.Kit;
            (this.stage, this.layer, mesh) = (stage, layer, kit.Mesh());
            (trace, material) = (kit.Material("Trace"), kit.Material("Tracers", order));
            kit.WriteSprites(mesh, layer.Count);
            seeds = kit.Texture(RowLength, (layer.Count + RowLength - 1) / RowLength, Texels.Float4);
            var first = new float[4 * seeds.Width * seeds.Height];
            for (int i = 0; i < layer.Count; i++)
            {
                (first[4 * i], first[4 * i + 1]) = (Next(), Next());
                (first[4 * i + 2], first[4 * i + 3]) = ((float)i / layer.Count, layer.Tool == "" ? 1 : 0);
            }
            seeds.Write(first);
        }

        public void Draw()
        {
            FlowStream stream = layer.Wind.Stream;
            Pair pair = stage.Fields.Velocity(stream);
            if (pair == null) return;
            // After a jump in time they go on from where they are.
            double elapsed = stream.Time > last ? Math.Min(stream.Time - last, layer.Life / 4) : 0;
            last = stream.Time;
            Advance(pair, (float)elapsed);

            bool smoke = layer.Tool != "";
            pair.Bind(material);
            Stage.SetSheet(material, layer.Wind.Box.Sheet);
            material.Set("u_states", states);
            material.Set("u_table", new Vector4(states.Width, states.Height, 0, 0));
            material.Set("u_width", layer.Size);
            material.Set("u_trail", smoke ? 0 : Trail * layer.Life);
            material.Set("u_smoke", smoke ? 1 : 0);
            material.Set("u_color", layer.Color);
            stage.Kit.Draw(mesh, material);
        }

        void Advance(Pair pair, float elapsed)
        {
            Grip grip = stage.Presenter.Grip;
            Sheet sheet = layer.Wind.Box.Sheet;
            int source = layer.Tool == "" ? 2 : grip.Tool?.Id == layer.Tool && grip.Trigger > 0.5f ? 1 : 0;
            int steps = Math.Clamp((int)Math.Ceiling(elapsed * StepsInALife / layer.Life), 1, MostSteps);
            float width = SmokeWidth * layer.Size;
            Vector3 tip = layer.Wind.Box.Project(grip.Tip);
            pair.Bind(trace);
            trace.Set("u_states", states ?? seeds);
            trace.Set("u_seeds", seeds);
            trace.Set("u_shift", new Vector4(Next(), Next(), Next(), 0));
            trace.Set("u_steps", steps);
            trace.Set("u_dt", elapsed / steps);
            trace.Set("u_life", layer.Life);
            trace.Set("u_source", source);
            trace.Set("u_tips", new Vector4(tip.X, tip.Y, tip.X, tip.Y));
            trace.Set("u_spread", new Vector4(width / sheet.Across.Length(), width / sheet.Up.Length(), 0, 0));
            (states, spare) = (spare, states);
            Kit kit = stage.Kit;
            kit.Graphics.Fill(kit.Fit(ref states, seeds.Width, seeds.Height, Texels.Float4, target: true), trace);
        }

        float Next() => (float)random.NextDouble();
    }
}
