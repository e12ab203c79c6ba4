using System;
using System.Collections.Generic;

namespace Vrflow.Core
{
    interface IRenderer
    {
        void Draw();
    }

    /// <summary>One scene on the GPU: a renderer for each layer, and what they share.</summary>
    sealed class Stage : IDisposable
    {
        public readonly Scene Scene;
        public readonly Presenter Presenter;
        public readonly Kit Kit;
        public readonly FieldTextures Fields;
        public readonly SiVelocity SiVelocity;
        public readonly Lighting Lighting = new Lighting();

        readonly List<IRenderer> renderers = new List<IRenderer>();
        readonly Legend legend;
        readonly ToolShape held;

        public Stage(Scene scene, Presenter presenter, Kit kit)
        {
            (Scene, Presenter, Kit, Fields) = (scene, presenter, kit, new FieldTextures(kit));
            (SiVelocity, legend, held) = (new SiVelocity(kit), new Legend(this), new ToolShape(kit));
        }

        public bool Built => renderers.Count == Scene.Layers.Length;

        public void Draw()
        {
            // One new renderer in each picture, so that a large scene makes none of them late.
            int next = renderers.Count;
            if (!Built) renderers.Add(RendererFor(Scene.Layers[next], Math.Min(Order.Layers + next, Order.Labels - 1)));
            Lighting.Update(Scene, Presenter.Client.Welcome?.Client);
            for (int i = 0; i < renderers.Count; i++)
                if (Presenter.Shows(Scene.Layers[i])) renderers[i]?.Draw();
            legend.Draw();
            Grip grip = Presenter.Grip;
            if (grip.Tool != null) held.Draw(grip.Tool, grip.Tip, grip.Direction, Presenter.Layout.Size);
        }

        public void Dispose() => Kit.Dispose();

        IRenderer RendererFor(Layer layer, int order) => layer switch
        {
            MeshLayer mesh when mesh.Finish != null => new SurfaceRenderer(this, mesh, order),
            SkyLayer sky => new SkyRenderer(this, sky, order),
            MeshLayer mesh => new MeshRenderer(this, mesh, order),
            SliceLayer slice => new SliceRenderer(this, slice, order),
            TracersLayer tracers when tracers.Count > 0 && tracers.Life > 0 =>
                new TracersRenderer(this, tracers, order),
            VorticesLayer vortices when vortices.Wind.Stream.IsVolume && vortices.Level > 0 && vortices.Facets > 0 =>
                new VorticesRenderer(this, vortices, order),
            ParticlesLayer particles => new ParticlesRenderer(this, particles, order),
            EmitterLayer emitter when emitter.Life > 0 => new EmitterRenderer(this, emitter, order),
            MarkersLayer markers => new MarkersRenderer(this, markers, order),
            TextLayer text => new TextRenderer(this, text),
            PlotLayer plot => new PlotRenderer(this, plot),
            _ => null,
        };
    }
}
