using System;
using System.Collections.Generic;
using System.Linq;

namespace Vrflow.Core
{
    /// <summary>
    /// Plays a golden session (tests/golden/README.md) through the decoder and the GPU, and checks each picture.
    /// </summary>
    public sealed class SelfTest
    {
        const int MostUploads = 1000;

        readonly IGraphics graphics;
        readonly FieldTextures fields;
        readonly Receiver receiver = new Receiver();
        int pictures;
        float worst;

        SelfTest(Kit kit) => (graphics, fields) = (kit.Graphics, new FieldTextures(kit));

        /// <summary>PASS or FAIL, and then a line for each shader that the engine refused and each session.</summary>
        public static string Run(
            IGraphics graphics, IEnumerable<string> refusedShaders, IEnumerable<(string Name, byte[] Bytes)> sessions,
            out bool passed)
        {
            List<string> lines = refusedShaders.Select(name => $"{name}: this shader cannot run here").ToList();
            passed = lines.Count == 0;
            foreach ((string name, byte[] bytes) in sessions)
            {
                using var kit = new Kit(graphics, new Anchor());
                try { lines.Add($"{name}: {new SelfTest(kit).Play(bytes)}"); }
                catch (Exception error)
                {
                    lines.Add($"{name}: {error.Message}");
                    passed = false;
                }
            }
            passed &= lines.Count > 0;
            return string.Join("\n", lines.Prepend(passed ? "PASS" : "FAIL"));
        }

        /// <summary>Shows a report in front of the user, for this picture.</summary>
        public sealed class Display : IDisposable
        {
            const float Width = 0.9f;

            readonly Kit kit;
            readonly Painter painter;
            readonly PanelLayout layout = new PanelLayout { Immersive = true };

            public Display(IGraphics graphics) =>
                painter = new Painter(kit = new Kit(graphics, new Anchor()), Order.Banner);

            /// <summary>`head` is left-handed, in Unity's world.</summary>
            public void Draw(string report, in Rigid head)
            {
                layout.Head = head.Mirrored;
                if (painter.Begin(report))
                {
                    painter.BeginPanel(Width, "vrflow self-test");
                    painter.Paragraph(report, Palette.Text);
                    painter.EndPanel();
                }
                painter.Draw(layout.InView(Width, painter.Y));
            }

            public void Dispose() => kit.Dispose();
        }

        string Play(byte[] session)
        {
            foreach (Value step in Value.Parse(session, session.Length)["steps"])
            {
                if (step["do"].Is("receive"))
                    receiver.Receive(step["message"].Binary.ToArray(), step["message"].Binary.Count, 0);
                else if (step["do"].Is("basis"))
                {
                    byte[] blob = step["blob"].Binary.ToArray();
                    receiver.Scene.ShareBasis(Blob.HashOf(blob), Basis.Decode(blob));
                }
                else if (step["do"].Is("show")) Show(step);
            }
            Require(pictures > 0, "the session has no pictures");
            return FormattableString.Invariant($"{pictures} pictures, within {100 * worst:F0}% of the bound");
        }

        void Show(Value step)
        {
            Scene scene = receiver.Scene;
            FlowStream stream = scene.StreamNamed(step["stream"].Text);
            stream.Advance(scene.NewestClock, step["wall"].Double, false);
            Require(Math.Abs(stream.Time - step["t"].Double) < 1e-8,
                $"the picture is for {stream.Time} s, not {step["t"].Double} s");
            if (step["fields"].IsNil) return;
            float[] expected = step["fields"].Unpack<float>(4);
            for (int field = 0; field < stream.Fields.Length; field++)
            {
                FieldTexture texture = null;
                for (int i = 0; i < MostUploads && texture == null; i++)
                {
                    fields.BeginPicture(scene, paced: false);
                    texture = fields.Get(stream, stream.Now, field);
                }
                Require(texture != null, "there is no picture");
                Compare(texture, stream.Texture.Current?.Mask ?? stream.Basis.Mask, expected, field,
                    step["tolerance"][field].Single);
            }
            pictures++;
        }

        void Compare(FieldTexture texture, byte[] mask, float[] expected, int field, float tolerance)
        {
            float[] texels = graphics.Read(texture.Texture);
            for (int cell = 0; cell < mask.Length; cell++)
            {
                int at = 4 * texture.Mosaic.TexelOf(cell);
                Require(texels[at + 3] == mask[cell] / 255, "the GPU's mask is wrong");
                if (mask[cell] == 0) continue;
                float value = texture.Offset.X + texture.Scale.X * texels[at];
                float error = Math.Abs(value - expected[field * mask.Length + cell]) / tolerance;
                Require(error <= 1, "the GPU's field is off by more than the bound");
                worst = Math.Max(worst, error);
            }
        }

        static void Require(bool condition, string otherwise)
        {
            if (!condition) throw new InvalidOperationException(otherwise);
        }
    }
}
