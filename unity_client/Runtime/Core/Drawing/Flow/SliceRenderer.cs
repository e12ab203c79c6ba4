using System;
using System.Linq;
using System.Numerics;

namespace Vrflow.Core
{
    sealed class SliceRenderer : IRenderer
    {
        const float StaleBrightness = 0.45f, TallestInPanel = 0.75f;
        static readonly Sheet WholePlane = new Sheet(Vector3.UnitZ / 2, Vector3.UnitX, Vector3.UnitY);

        readonly Stage stage;
        readonly SliceLayer layer;
        readonly IMesh mesh;
        readonly IMaterial material;
        readonly Painter frame;
        (SliceView View, Instant Own, Instant Minus) at;
        Sheet inPanel;

        public SliceRenderer(Stage stage, SliceLayer layer, int order)
        {
            (this.stage, this.layer, mesh) = (stage, layer, stage.Kit.Mesh());
            bool opaque = layer.Opacity == 1 && layer.Views.All(view => view.Scale.Stops.All(stop => stop.W == 1));
            if (opaque) order = Order.Solids;
            material = stage.Kit.Material("Slice", layer.Panel == null ? order : Order.InPanels);
            material.Set("_ZWrite", opaque ? 1 : 0);
            Strips.Write(mesh, 1);
            if (layer.Panel != null) frame = new Painter(stage.Kit);
        }

        public void Draw()
        {
            SliceView view = layer.Shown;
            if (!BindFields(view)) return;
            bool stale = stage.Presenter.Client.State != LinkState.Live || IsStale(view.Stream) || IsStale(view.Minus);
            material.Set("u_look", new Vector4(layer.Opacity, 0, stale ? StaleBrightness : 1, 0));
            material.Set("_Quantity", (int)view.Quantity);
            stage.Kit.SetScale(material, view.Scale);

            Sheet cut = view.Stream.IsVolume ? layer.CutPlane.Rectangle : WholePlane;
            material.Set("u_cut_corner", new Vector4(cut.Corner, 0));
            material.Set("u_cut_across", new Vector4(cut.Across, 0));
            material.Set("u_cut_up", new Vector4(cut.Up, 0));
            if (frame == null)
            {
                (view.Stream.IsVolume ? view.Box.Place(cut) : view.Box.Sheet).Bind(material);
                stage.Kit.Draw(mesh, material);
                return;
            }
            var metres = new Vector2((cut.Across * view.Stream.Size).Length(), (cut.Up * view.Stream.Size).Length());
            if (frame.Begin(view, metres.X / metres.Y)) Paint(view, metres);
            inPanel.Bind(material);
            stage.Kit.Draw(mesh, material, frame.Show(stage.Presenter.Layout, layer.Panel));
        }

        /// <summary>False while there is no picture.</summary>
        bool BindFields(SliceView view)
        {
            FieldTexture own, minus = null;
            if (view.Minus == null) own = Fields(view, view.Stream, view.Stream.Now);
            else
            {
                // The truth trails the forecast, and is exact only at the time of its residual.
                if (at.View?.Stream != view.Stream || at.View.Minus != view.Minus)
                    at = (view, new Instant(view.Stream.Modes), new Instant(view.Minus.Modes));
                double t = view.Minus.Texture.Current?.Time ?? Math.Min(view.Stream.Time, view.Minus.Time);
                view.Stream.Timeline.At(t, at.Own);
                view.Minus.Timeline.At(t, at.Minus);
                (own, minus) = (Fields(view, view.Stream, at.Own), Fields(view, view.Minus, at.Minus));
                if (minus == null) return false;
            }
            if (own == null) return false;
            own.Bind(material);
            material.Set("u_minus", minus?.Texture ?? stage.Kit.Blank);
            material.Set("u_minus_offset", new Vector4(minus?.Offset ?? default, 0));
            material.Set("u_minus_scale", new Vector4(minus?.Scale ?? default, 0));
            material.Set("u_minus_shape", new Vector4(minus?.Mosaic.Cells.Vector ?? default, 0));
            return true;
        }

        // A stream with no sensors, such as a close-up, need never get a status.
        static bool IsStale(FlowStream stream) =>
            stream != null && stream.Stale && (stream.HasSensors || stream.Optional);

        FieldTexture Fields(SliceView view, FlowStream stream, Instant instant) => view.Quantity == Quantity.Field
            ? stage.Fields.Get(stream, instant, stream.IndexOf(view.FieldName))
            : stage.Fields.Velocity(stream, instant);

        void Paint(SliceView view, Vector2 size)
        {
            frame.BeginPanel(layer.Panel.Width, layer.Label);
            size *= frame.Inner * Math.Min(1 / size.X, TallestInPanel / size.Y);
            frame.Y += size.Y;
            var corner = new Vector3((layer.Panel.Width - size.X) / 2, -frame.Y, 0);
            inPanel = new Sheet(corner, size.X * Vector3.UnitX, size.Y * Vector3.UnitY);
            if (view.Scale.Label != "") Legend.PaintBar(frame, view.Scale);
            frame.EndPanel();
        }
    }
}
