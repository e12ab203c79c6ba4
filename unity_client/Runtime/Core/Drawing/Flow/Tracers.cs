using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>Where a layer's tracers are, in a table that the GPU moves along the flow.</summary>
    sealed class Tracers
    {
        const int StepsInALife = 100, MostSteps = 8;
        const float SmokeWidth = 1.5f, Unseen = 2;

        public readonly int Count;

        readonly Kit kit;
        readonly TracersLayer layer;
        readonly IMaterial carry;
        readonly Random random = new Random(0);
        TexelTable states, spare, first;
        Vector3? lastTip;
        double lastTime = double.NaN;

        // Scene seconds until the last of the smoke is gone.
        float lasting = -1;

        public Tracers(Kit kit, TracersLayer layer, int count)
        {
            (this.kit, this.layer, Count, carry) = (kit, layer, count, kit.Material("Carry"));
            states = new TexelTable(kit, count, Texels.Float4, target: true);
            spare = new TexelTable(kit, count, Texels.Float4, target: true);
            var start = new float[4 * count];
            for (int i = 0; i < count; i++) start[4 * i + 3] = (float)i / count - Unseen;
            first = new TexelTable(kit, count, Texels.Float4).Write(start, 4);

            GridBox box = layer.Wind.Box;
            float width = SmokeWidth * layer.Size, deep = layer.Wind.Stream.IsVolume ? width / box.Deep.Length() : 0;
            carry.Set("u_spread", new Vector4(width / box.Across.Length(), width / box.Up.Length(), deep, 0));
            carry.Set("u_gather", new Vector4(layer.Gather, layer.Level, 0, 0));
            Describe(carry);
        }

        /// <summary>Sets what stays the same, in a material that reads the tracers.</summary>
        public void Describe(IMaterial material)
        {
            material.Set("u_count", Count);
            material.Set("u_life", layer.Life);
            material.Set("u_trail", layer.Trail);
            material.Set("u_smoke", layer.Tool == "" ? 0 : 1);
        }

        public void Bind(IMaterial material) => (first ?? states).Bind(material, "u_states", "u_states_rows");

        /// <summary>False if there are none to draw.</summary>
        public bool Advance(FieldTexture velocity, Grip grip)
        {
            double time = layer.Wind.Stream.Time;
            // After a jump in time they go on from where they are.
            float elapsed = time > lastTime ? (float)Math.Min(time - lastTime, layer.Life / 4) : 0;
            bool smoking = grip.Tool?.Id == layer.Tool && grip.Trigger > 0.5f, fed = smoking || layer.Tool == "";
            lastTime = time;
            if (!fed && lasting < 0) return false;
            lasting = fed ? layer.Life : lasting - elapsed;

            int steps = Math.Clamp((int)Math.Ceiling(elapsed * StepsInALife / layer.Life), 1, MostSteps);
            velocity.Bind(carry);
            Bind(carry);
            carry.Set("u_steps", steps);
            carry.Set("u_dt", elapsed / steps);
            carry.Set("u_shift", new Vector4(Next(), Next(), Next(), 0));
            BindTip(grip.Tip, smoking);
            (states, spare) = (spare, states);
            states.Fill(carry);
            first?.Dispose();
            first = null;
            return true;
        }

        void BindTip(Vector3 inScene, bool on)
        {
            Vector3 tip = layer.Wind.Box.Project(inScene);
            if (!layer.Wind.Stream.IsVolume) tip.Z = 0.5f;
            carry.Set("u_tip", new Vector4(tip, on ? 1 : 0));
            carry.Set("u_last_tip", new Vector4(lastTip ?? tip, 0));
            lastTip = on ? tip : (Vector3?)null;
        }

        float Next() => (float)random.NextDouble();
    }
}
