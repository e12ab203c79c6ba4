using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>
    /// What one source of spray has done over the last `life` seconds, as a ring of rows for a texture.
    /// </summary>
    sealed class Jet
    {
        // Spray.shader has the same three numbers.
        public const int Slots = 128, SlotsInALife = 124, Texels = 5;

        /// <summary>
        /// A row is (position, trigger), (direction, half-angle), (speed, reach), (wind, drag) and a colour.
        /// </summary>
        public readonly float[] History = new float[4 * Texels * Slots];

        readonly float[] now = new float[4 * Texels], before = new float[4 * Texels];
        readonly EmitterLayer layer;
        double lastOpen = double.NegativeInfinity;

        public Jet(EmitterLayer layer) => this.layer = layer;

        /// <summary>The present, in slots.</summary>
        public double Head { get; private set; }

        /// <summary>A held source moves smoothly. One with no client may be anywhere in each update.</summary>
        public bool Held { get; private set; }

        public bool HasDrops(double wall) => wall - lastOpen < layer.Life;

        public void Record(double wall, Source source, in Outlet outlet)
        {
            new Vector4(outlet.Position, outlet.Trigger).CopyTo(now, 0);
            new Vector4(Vectors.Unit(outlet.Direction), source.Angle).CopyTo(now, 4);
            (now[8], now[9]) = (source.Speed, source.Reach);
            new Vector4(layer.UniformWind + source.Wind, source.Drag ?? layer.Drag).CopyTo(now, 12);
            (source.Color ?? layer.Color).CopyTo(now, 16);
            Held = source.Client != "";
            Fill(wall);
        }

        public void Shut(double wall)
        {
            now[3] = 0;
            Fill(wall);
        }

        void Fill(double wall)
        {
            double head = wall / layer.Life * SlotsInALife;
            if (!(Math.Abs(head - Head) < Slots))
            {
                Array.Clear(History, 0, History.Length);
                (Head, lastOpen) = (head, double.NegativeInfinity);
            }
            // A jet that has just opened starts here, and not where it was last seen.
            if (before[3] == 0 || !Held) now.CopyTo(before, 0);
            for (long slot = (long)Math.Floor(Head) + 1; slot <= (long)Math.Floor(head) + 1; slot++)
            {
                float share = slot < head ? (float)((slot - Head) / (head - Head)) : 1;
                int row = (int)(slot & (Slots - 1)) * now.Length;
                for (int i = 0; i < now.Length; i++) History[row + i] = before[i] + share * (now[i] - before[i]);
            }
            now.CopyTo(before, 0);
            Head = head;
            if (now[3] > 0) lastOpen = wall;
        }
    }
}
